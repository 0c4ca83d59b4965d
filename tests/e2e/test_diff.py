"""`bandsaw diff` on edited, moved and rebuilt copies of one program."""

import csv
import io
import json
import re
import shutil

import pytest

from harness import PROGRAMS, bandsaw, line_of, only, record, run, select

SOURCE = "compare/sum.c"
FILL, SUM, SPARE = (line_of(SOURCE, marker) for marker in ("fill", "sum", "spare"))
BYTES_PER_PASS = 4000
SHIFT = 7
SHIFTED = ("#define COUNT", "\n" * SHIFT + "#define COUNT")

GROUPINGS = {
    "flow": "line function file thread data",
    "lines": "line function file",
    "calls": "function arc",
    "data": "object type field line stack",
    "align": "size line function",
    "cache": "line function file object field",
    "dead": "line function",
    "copies": "line",
}


@pytest.fixture(scope="module")
def variant(tmp_path_factory):
    """Records the program, with some of its text replaced, from a folder of its own."""

    def make(*edits, name="sum", options=("--analyses", "all"), arguments=(), flags=("-g",)):
        folder = tmp_path_factory.mktemp("v")
        text = (PROGRAMS / SOURCE).read_text()
        for before, after in edits:
            assert before in text
            text = text.replace(before, after)
        (folder / f"{name}.c").write_text(text)
        run("gcc", "-O1", "-static", *flags, f"{name}.c", "-o", name, cwd=folder)
        return record(f"./{name}", folder, *options, arguments=arguments)

    return make


@pytest.fixture(scope="module")
def old(variant):
    return variant()


@pytest.fixture(scope="module")
def shifted(variant):
    return variant(SHIFTED)


@pytest.fixture(scope="module")
def new(variant):
    """Shifted, with three passes, an edited line and a removed one."""
    return variant(
        SHIFTED,
        ("PASSES 1", "PASSES 3"),
        ("        total += points", "        /* Now doubled. */\n        total += 2 * points"),
        ("    points[0].y = 1; /* @spare */\n", ""),
    )


def diff(*arguments):
    return json.loads(bandsaw("diff", *arguments, "--format", "json").stdout)


@pytest.mark.parametrize("view", GROUPINGS)
def test_shifted_lines_in_a_moved_folder_are_no_change(old, shifted, view):
    for by in GROUPINGS[view].split():
        report = diff(view, old, shifted, "--by", by)
        assert report["notes"] == []
        assert report["rows"] or view == "copies"
        assert not [row for row in report["rows"] if row["status"] in ("added", "removed")], by


@pytest.mark.parametrize("view", GROUPINGS)
def test_rows_add_up_to_both_reports_in_every_format(old, new, view):
    for by in GROUPINGS[view].split():
        report = diff(view, old, new, "--by", by)
        for side, profile in (("old", old), ("new", new)):
            rows = profile.rows(view, "--by", by)
            keys = {key[6:] for row in report["rows"] for key in row if key.startswith("delta_")}
            assert keys or view == "copies"
            for key in keys:
                found = sum(row[f"{side}_{key}"] or 0 for row in report["rows"])
                assert found == sum(row[key] or 0 for row in rows), (by, key)
        text = bandsaw("diff", view, old, new, "--by", by, "--format", "csv").stdout
        assert len(list(csv.DictReader(io.StringIO(text)))) == len(report["rows"])
        assert f"{view} by {by}" in bandsaw("diff", view, old, new, "--by", by).stdout


def test_an_edited_line_keeps_its_history_and_a_removed_one_is_named(old, new):
    row = diff("flow", old, new)["rows"][0]
    assert (row["writer_old_line"], row["writer_line"]) == (FILL, FILL + SHIFT)
    assert (row["reader_old_line"], row["reader_line"]) == (SUM, SUM + SHIFT + 1)
    assert [row[f"{side}_bytes"] // BYTES_PER_PASS for side in ("old", "new", "delta")] == [1, 3, 2]

    row = only(diff("lines", old, new, "--focus", "sum.c")["rows"], old_line=SPARE)
    assert (row["status"], row["line"], row["delta_writes"]) == ("removed", None, -1)
    assert f"(old) sum.c:{SPARE}" in bandsaw("diff", "lines", old, new, "--focus", "sum.c").stdout


def test_a_member_that_moved_and_grew_is_the_same_member(variant, old):
    edited = variant(SHIFTED, ("int x, y;", "long y, x;"))
    row = only(diff("data", old, edited, "--by", "field")["rows"], name="points", field="x")
    assert (row["offset"], row["size"], row["delta_reads"]) == (8, 8, 0)
    assert row["delta_bytes_read"] == BYTES_PER_PASS


def test_heap_objects_that_are_known_by_their_lines_follow_them(variant):
    helper = "static __attribute__((noinline)) void spare(void) { *(volatile int *)malloc(4) = 1; }"
    edits = ("int main(", f"{helper}\nint main("), ("    fill(points);", "    spare();")
    pair = [variant(*edits, *more) for more in ([], [SHIFTED])]
    for view in ("data", "--by", "stack"), ("data",), ("cache", "--by", "object"):
        rows = select(diff(*view, *pair)["rows"], kind="heap", site_function="spare")
        assert [(row["name"], row["status"]) for row in rows] == [
            (f"heap@sum.c:{rows[0]['site_line']}", "same")
        ]


def test_a_renamed_program_matches_by_its_functions(variant, old):
    rows = diff("lines", old, variant(SHIFTED, name="renamed"), "--focus", "fill")["rows"]
    assert only(rows, file="renamed.c", line=FILL + SHIFT)["old_writes"] == 1000
    assert rows == select(rows, status="same")


def test_without_source_text_lines_keep_their_place_in_the_function(variant):
    pair = [variant(*edits, options=["--no-source"]) for edits in ([], [SHIFTED])]
    row = only(diff("lines", *pair, "--focus", "fill")["rows"], old_line=FILL)
    assert (row["line"], row["status"]) == (FILL + SHIFT, "same")


def test_stripped_code_of_two_builds_is_one_row(variant):
    pair = [variant(*edits, flags=["-s"]) for edits in ([], [("PASSES 1", "PASSES 3")])]
    row = only(diff("lines", *pair)["rows"], function=None)
    assert row["delta_reads"] == pytest.approx(2000, abs=100)


def test_a_bare_diff_compares_the_last_two_runs(old, new, tmp_path):
    shutil.copy(new, tmp_path / "bandsaw.data")
    assert "record again" in bandsaw("diff", cwd=tmp_path, status=1).stderr
    shutil.copy(old, tmp_path / "bandsaw.data.old")
    text = bandsaw("diff", cwd=tmp_path).stdout
    assert re.search(rf"4\.00 kB +12\.0 kB +\+8\.00 kB +\+200\.0% +sum.c:{FILL + SHIFT}\b", text)
    report = diff("-i", tmp_path / "bandsaw.data")
    assert report["delta_reads"] == new.summary()["reads"] - old.summary()["reads"]


@pytest.mark.parametrize(
    "limit, status",
    [
        ("7999", 3),
        ("8000", 0),
        ("7.9kB", 3),
        ("10MB", 0),
        ("5%", 3),
        ("200%", 0),
        ("-5%", 0),
        ("local_bytes=0", 0),
        ("calls=1", 2),
        ("soon", 2),
    ],
)
def test_threshold(old, new, limit, status):
    options = "--focus", "sum", "--threshold", limit
    result = bandsaw("diff", "flow", old, new, *options, status=status)
    assert ("exceeds the threshold" in result.stderr) == (status == 3)


def test_an_improvement_passes_the_gate(old, new):
    bandsaw("diff", old, new, "--threshold", "1%", status=3)
    bandsaw("diff", new, old, "--threshold", "1%")
    bandsaw("diff", new, old, "--threshold=-1%", status=3)
    bandsaw("diff", old, old, "--threshold", "0")


def test_unlike_runs_draw_warnings(variant, old):
    other = variant(options=["--analyses", "flow,cache", "--D1=16384,4,64"], arguments=[2])
    warnings = bandsaw("diff", old, other).stderr
    assert all(word in warnings for word in ("command", "analyses", "D1"))
    assert str(other) in bandsaw("diff", "align", old, other, status=1).stderr
    toggled = variant(options=["--analyses", "all", "--toggle-collect=sum"])
    for pair in (old, toggled), (toggled, old):
        assert bandsaw("diff", *pair).stderr.count("toggle_collect") == 1
    assert bandsaw("diff", old, old).stderr == ""


def test_wrong_usage(old):
    assert "no view 'flows'" in bandsaw("diff", "flows", old, old, status=2).stderr
    assert "two profiles" in bandsaw("diff", old, old, old, status=2).stderr
    assert "delta_bytes" in bandsaw("diff", "flow", old, old, "--sort", "x", status=2).stderr
