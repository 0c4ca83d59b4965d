"""Unique bytes, dead bytes and copies. Every expected value follows from the program's text."""

import re

import pytest
from harness import bandsaw, build, only, record, select, total

TRANSFER = ("--analyses", "flow,transfer")


class Waste:
    """tests/programs/transfer/waste.c, recorded, with its lines known by their markers."""

    def __init__(self, toolchain, folder):
        flags = ["-fno-builtin", "-U_FORTIFY_SOURCE", "-pthread"]
        self.program = build("transfer/waste.c", toolchain=toolchain, flags=flags)
        self.profile = record(self.program, folder, *TRANSFER)
        self.line = self.program.line
        self.dead = self.profile.rows("dead")
        self.copies = self.profile.rows("copies")

    def at(self, rows, marker, **wanted):
        return select(rows, file="waste.c", line=self.line(marker), **wanted)

    def between(self, writer, reader, *options):
        rows = self.profile.rows("flow", "--by", "function", *options)
        row = only(rows, writer_function=writer, reader_function=reader)
        return row["bytes"], row["unique_bytes"]


@pytest.fixture(scope="module")
def waste(toolchain, tmp_path_factory):
    return Waste(toolchain, tmp_path_factory.mktemp("waste"))


def test_everything_adds_up(waste):
    summary = waste.profile.summary()
    assert total(waste.profile.rows("flow"), "bytes") == summary["bytes_read"]
    assert total(waste.dead, "bytes_written") == summary["bytes_written"]
    shares = "local_bytes", "left_at_exit", "allocator_bytes", "overlap_bytes"
    for row in waste.dead:
        assert sum(row[share] for share in shares) <= row["dead_bytes"] <= row["bytes_written"]
    for row in waste.copies:
        assert row["dead_bytes"] + row["recopied_bytes"] <= row["bytes_copied"]


def test_a_byte_is_unique_once_for_each_write_and_function(waste):
    assert waste.between("make_table", "ping") == (2 * 3 * 1000, 2 * 1000)
    assert waste.between("make_table", "pong") == (2 * 3 * 500, 2 * 500)
    assert waste.between("make_table", "peek") == (2 * 3 * 1500, 2 * 1000)
    assert waste.between("make_table", "ping", "--fold-inlined") == (2 * 3 * 2000, 2 * 1000)


def test_a_byte_is_unique_once_for_each_thread(waste):
    assert waste.between("hand_over", "sum_thrice") == (2 * 3 * 800_000, 800_000)
    rows = waste.profile.rows("flow", "--by", "thread", "--focus", "hand_over",
                              "--ignore", "*libc*")
    for thread in 2, 3:
        row = only(rows, writer_thread=1, reader_thread=thread)
        # Starting a thread passes it a few more bytes.
        assert (row["bytes"] // 10_000, row["unique_bytes"] // 10_000) == (3 * 80, 80)


def test_dead_bytes_and_what_ended_them(waste):
    for marker, via, written, dead, fate, ender in [
        ("half-used", None, 1000, 600, "overwritten", "overwrite"),
        ("overwrite", None, 1000, 900, "freed", "free"),
        ("mapped", None, 1000, 1000, "unmapped", "munmap"),
        ("shared", None, 1000, 0, None, None),
        ("forgotten", None, 1000, 1000, "exit", None),
        ("read", "read", 300, 200, "overwritten", "memset"),
    ]:
        row = only(waste.at(waste.dead, marker, via=via))
        if via is None:
            assert row["bytes_written"] == written, marker
        assert row["dead_bytes"] - row["local_bytes"] == dead, marker
        assert row["left_at_exit"] == (dead if fate == "exit" else 0), marker
        assert (row["fate"], row["ended_by_line"]) == (fate, ender and waste.line(ender)), marker


def test_text_leaves_out_what_no_change_to_the_line_would_save(waste):
    text = waste.profile.text("dead", "--top", "1000")
    listed = {int(line) for line in re.findall(r"^ *[\d.]+ k?B  waste.c:(\d+)", text, re.M)}
    assert {waste.line("half-used"), waste.line("mapped")} <= listed
    assert not {waste.line(marker) for marker in ("forgotten", "memset", "sizes", "free")} & listed
    assert f"waste.c:{waste.line('forgotten')} " in waste.profile.text(
        "dead", "--sort", "left_at_exit")


def test_copies(waste):
    expected = {
        "stage": ("memcpy", 777, 177, 500),
        "restage": ("memmove", 500, 200, 0),
        "sizes": ("memcpy", 300 * 301 // 2, 0, 0),
        "repeated": ("memcpy", 500, 400, 0),
        "strcpy": ("strcpy", 99, 9, 0),
        "realloc": ("realloc", 20008, 8, 0),
        "large": ("memcpy", 20001, 20001, 0),
    }
    if waste.program.toolchain.machine == "x86_64":
        expected["movs"] = (None, 400, 250, 0)
    found = {
        marker: (row["via"], row["bytes_copied"], row["dead_bytes"], row["recopied_bytes"])
        for marker in [*expected, "memset", "stos"]
        for row in waste.at(waste.copies, marker)
    }
    assert found == expected


def test_a_copy_names_its_source_and_its_reader(waste):
    for marker, source, reader in ("stage", "fill", "restage"), ("restage", "stage", "use"):
        row = only(waste.at(waste.copies, marker))
        assert (row["source_line"], row["reader_line"]) == (waste.line(source), waste.line(reader))


def test_without_transfer_the_reports_name_it(tmp_path):
    profile = record("/bin/true", tmp_path, "--analyses", "flow")
    assert "flow,transfer" in profile.text("flow", "--by", "function")
    for view in "dead", "copies":
        assert "flow,transfer" in bandsaw("report", view, "-i", profile, status=1).stderr


def test_dead_bytes_stay_in_the_part_and_process_that_wrote_them(tmp_path):
    program = build("transfer/phases.c")
    profile = record(program, tmp_path, *TRANSFER, "--dump-after=phase")

    def written(*options):
        row = only(profile.rows("dead", *options), file="phases.c", line=program.line("write"))
        return row["bytes_written"], row["dead_bytes"], row["left_at_exit"]

    assert written("--part", "1") == (1000, (500 - 300) + (1000 - 600), 1000 - 600)
    assert written("--part", "2") == (500, 0, 0)
    assert written("--part", "all") == (1500, 600, 400)


def test_flows_by_data_are_the_same_with_transfer(tmp_path):
    program = build("transfer/phases.c")
    for analyses in "flow,data", "all":
        rows = record(program, tmp_path, "--analyses", analyses).rows("flow", "--by", "data")
        row = only(rows, reader_file="phases.c", reader_line=program.line("read"))
        assert (row["writer_line"], row["name"], row["bytes"]) == (
            program.line("write"), "data", 300 + 600)
