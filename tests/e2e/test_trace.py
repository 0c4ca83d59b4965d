"""Traces, against Lackey, a model in Python, arithmetic and the grammars of their readers."""

import csv
import os
import re
import subprocess

import pytest

from cache_support import Cache, address_of, build_bare, memory_traffic, valgrind
from harness import BANDSAW, bandsaw, build, record, run, select

SMALL = ("--I1=1K,2,64", "--D1=4K,4,64", "--LL=64K,8,64")
SAME_CLOCKS = ("--cpu-mhz=1000", "--dram-mhz=1000")
SENTINEL = "0x0 READ 18446744073709551615\n"
LINES = 4096  # in stream.c; four times what the last level holds


def trace(folder, form, *command, output="out.trc", **options):
    """Returns the trace's text, and the messages on one line."""
    result = bandsaw("trace", "--format", form, "-o", output, *command, cwd=folder, **options)
    return (folder / output).read_text(), " ".join(result.stderr.split())


def requests(text):
    assert text.endswith(SENTINEL)
    records = (line.split(" ") for line in text.removesuffix(SENTINEL).splitlines())
    return [(int(address, 16), operation, int(time)) for address, operation, time in records]


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def within_lines(program, records, operation):
    start = address_of(program, "lines")
    return [
        (address - start) // 64
        for address, own, _ in records
        if own == operation and start <= address < start + 64 * LINES
    ]


@pytest.fixture(scope="module")
def mixed():
    return build_bare("mixed.c")


@pytest.fixture(scope="module")
def stream():
    return build_bare("stream.c")


@pytest.fixture(scope="module")
def family():
    return build("cache/family.c", flags=["-static", "-pthread"])


@pytest.fixture(scope="module")
def lackey(mixed):
    text = valgrind("lackey", "--trace-mem=yes", "--basic-counts=no", mixed).stderr
    return re.sub(r"(?m)^==.*\n", "", text)


@pytest.fixture(scope="module")
def traffic(lackey):
    return memory_traffic(lackey, Cache(1024, 2), Cache(4096, 4), Cache(65536, 8))


@pytest.mark.x86_64
def test_lackey_format_equals_lackeys_own_output(tmp_path, mixed, lackey):
    text, messages = trace(tmp_path, "lackey", mixed)
    assert text.splitlines() == lackey.splitlines()
    count = {kind: lackey.count(kind) for kind in "ILSM"}
    assert count["M"] > 0
    reads, writes = count["L"] + count["M"], count["S"] + count["M"]
    assert f"{count['I']:,} instructions, {reads:,} reads and {writes:,} writes" in messages

    piece, _ = trace(tmp_path, "lackey", "--skip=5k", "--limit=20000", mixed)
    assert piece.splitlines() == lackey.splitlines()[5000:25000]


@pytest.mark.x86_64
def test_din_has_the_same_references(tmp_path, mixed, lackey):
    letters = {"I": "i", "L": "r", "S": "w", "M": "rw"}
    expected = [
        f"{letter} {int(address, 16):x} {int(size):x}"
        for kind, address, size in re.findall(r"(\w) +(\w+),(\d+)", lackey)
        for letter in letters[kind]
    ]
    assert trace(tmp_path, "din", mixed)[0].splitlines() == expected
    data = trace(tmp_path, "din", "--instructions=no", mixed)[0].splitlines()
    assert data == [line for line in expected if line[0] != "i"]


@pytest.mark.x86_64
def test_traffic_and_its_times_equal_a_replay_of_lackeys_trace(tmp_path, mixed, traffic):
    text, _ = trace(tmp_path, "dramsim3", "--addresses=virtual", *SMALL, *SAME_CLOCKS, mixed)
    assert requests(text) == traffic


@pytest.mark.x86_64
@pytest.mark.parametrize(
    "form, grammar, read, write, clocks_per_1000_cycles",
    [
        ("dramsim3", r"(?P<a>0x[0-9a-f]+) (?P<o>\w+) (?P<t>\d+)", "READ", "WRITE", 500 / 0.63),
        ("dramsim2", r"(?P<a>0x[0-9a-f]+) (?P<o>\w+) (?P<t>\d+)", "READ", "WRITE", 500 / 1.5),
        ("ramulator", r"(?P<a>0x[0-9a-f]+) (?P<o>\w)", "R", "W", None),
        ("ramulator2", r"(?P<o>\w\w) (?P<a>0x[0-9a-f]+)", "LD", "ST", None),
        ("dramsys", r"(?P<t>\d+):\t(?P<o>\w+)\t(?P<a>0x[0-9a-f]+)", "read", "write", 500),
    ],
)
def test_each_reader_gets_its_grammar_and_clock_and_packed_addresses(
    tmp_path, mixed, traffic, form, grammar, read, write, clocks_per_1000_cycles
):
    text, messages = trace(tmp_path, form, "--cpu-mhz=2000", *SMALL, mixed)
    assert text.endswith(SENTINEL if form.startswith("dramsim") else "\n")
    frames = {}
    for line, (address, operation, cycle) in zip(
        text.removesuffix(SENTINEL).splitlines(), traffic, strict=True
    ):
        found = re.fullmatch(grammar, line)
        frame = frames.setdefault(address // 4096, len(frames))
        assert int(found["a"], 16) == frame * 4096 + address % 4096
        assert found["o"] == (write if operation == "WRITE" else read)
        if clocks_per_1000_cycles:
            assert abs(int(found["t"]) - cycle * clocks_per_1000_cycles / 1000) < 1.01
    writes = sum(operation == "WRITE" for _, operation, _ in traffic)
    assert f"{len(traffic) - writes:,} reads and {writes:,} writes" in messages
    assert str(tmp_path / "out.trc") in messages


def test_storing_to_four_times_the_last_level(tmp_path, machine):
    program = build_bare("stream.c", machine)
    options = ("--addresses=virtual", *SMALL, program)
    text, messages = trace(tmp_path, "dramsim3", *options)
    records = requests(text)
    assert within_lines(program, records, "READ") == list(range(LINES))
    # The last quarter stays, but for a few lines that code and stack displace afterwards.
    written = within_lines(program, records, "WRITE")
    assert written[: LINES * 3 // 4] == list(range(LINES * 3 // 4))
    assert len(written) <= LINES * 3 // 4 + 4
    assert [time for *_, time in records] == sorted(time for *_, time in records)
    assert "fitted" not in messages

    flushed = requests(trace(tmp_path, "dramsim3", "--flush", *options)[0])
    assert sorted(within_lines(program, flushed, "WRITE")) == list(range(LINES))


def test_a_program_that_fits_is_told_so_and_can_do_without_caches(tmp_path, stream):
    text, messages = trace(tmp_path, "dramsim3", stream)
    assert "WRITE" not in text
    assert "fitted in the 8 MiB last-level cache" in messages and "--LL=" in messages
    text, _ = trace(tmp_path, "dramsim3", "--cache-sim=no", "--addresses=virtual", stream)
    assert within_lines(stream, requests(text), "WRITE") == list(range(LINES))
    assert within_lines(stream, requests(text), "READ") == list(range(LINES - 256, LINES))


def test_two_runs_of_a_real_program_give_the_same_file(tmp_path):
    (tmp_path / "input").write_text("".join(f"{i * 7919 % 1000}\n" for i in range(1000)))
    for form in ("dramsim3", "lackey"):
        first, second = (trace(tmp_path, form, *SMALL, "wc", "input") for _ in range(2))
        assert len(first[0]) > 10_000 and first == second


def test_a_trace_has_what_a_profile_counts_even_around_saved_registers(tmp_path, machine):
    """Lazy binding saves registers with xsave, whose run the engine cuts into several batches."""
    program = build("cache/family.c", toolchain=machine, flags=["-pthread", "-Wl,-z,lazy"])
    profile = record(program, tmp_path, "--analyses=counts,cache", arguments=["stop"], status=7)
    counts = profile.summary()
    text, _ = trace(tmp_path, "din", program, "stop", status=7)
    assert [text.count(f"{letter} ") for letter in "irw"] == [
        counts[key] for key in ("instructions", "reads", "writes")
    ]
    assert trace(tmp_path, "din", "--focus=*", program, "stop", status=7)[0] == text
    _, messages = trace(tmp_path, "csv", program, "stop", status=7)
    assert f"in {counts['cycles']:,} modelled cycles" in messages


def test_dramsim3_gets_one_queue_if_a_write_may_meet_its_own_read(tmp_path, stream, mixed):
    assert "unified_queue" not in trace(tmp_path, "dramsim3", *SMALL, stream)[1]
    assert "unified_queue" in trace(tmp_path, "dramsim3", "--cache-sim=no", mixed)[1]


def test_system_calls_move_bytes_past_the_caches(tmp_path):
    command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=50", "status=none")
    text, messages = trace(tmp_path, "ramulator", *command)
    assert "read 52.4 MB and wrote 52." in messages
    assert text.count("\n") < 50 * 2**20 // 64 // 10


def test_a_region_finds_the_caches_warm(tmp_path, stream):
    options = ("--toggle-collect=revisit", *SMALL, stream)
    text, _ = trace(tmp_path, "dramsim3", "--addresses=virtual", *options)
    assert within_lines(stream, requests(text), "READ") == []
    listed = rows(trace(tmp_path, "csv", *options)[0])
    assert {row["function"] for row in listed} == {"revisit"}
    assert [row["level"] for row in select(listed, variable="lines")] == ["LL"] * 256


def test_csv_names_line_variable_and_member(tmp_path, machine):
    program = build("cache/members.c", toolchain=machine, flags=["-O1", "-static"])
    listed = rows(trace(tmp_path, "csv", "--focus=particles", program)[0])
    assert len(listed) == 3000
    start = address_of(program, "particles")
    for i, row in enumerate(listed):
        member, offset, level = [
            ("position", 0, "memory"), ("velocity", 8, "D1"), ("mass", 64, "memory")
        ][i % 3]
        assert int(row["virtual_address"], 16) == start + i // 3 * 128 + offset
        assert select(
            [row], thread="1", kind="write", size="8", level=level, file="members.c",
            line=str(program.line(member)), function="main", variable="particles", member=member,
        )
    steps = [int(b["cycle"]) - int(a["cycle"]) for a, b in zip(listed[3:], listed[4:])]
    assert all(step // 210 == (i % 3 != 1) for i, step in enumerate(steps))


def test_focus_on_a_function_line_or_variable(tmp_path, stream):
    def kinds(pattern):
        text, messages = trace(tmp_path, "din", "--instructions=no", f"--focus={pattern}", stream)
        return text.count("r "), text.count("w "), "matched no" in messages

    assert kinds(f"stream.c:{stream.line('load')}") == (256, 0, False)
    assert kinds("lines") == (256, LINES, False)
    assert kinds("fi?l")[1:] == (LINES, False)
    assert kinds("absent") == (0, 0, True)


def marks_in(path, program):
    return len(select(rows(path.read_text()), line=str(program.line("mark")), kind="write"))


def test_each_process_has_a_file_and_keeps_it_across_exec(tmp_path, family):
    options = ("trace", "--format=csv", "--focus=mark", "-o", "t.csv", "--trace-children=yes")
    child = int(bandsaw(*options, family, "fork", cwd=tmp_path, status=7).stdout)
    found = {path.name: marks_in(path, family) for path in tmp_path.iterdir()}
    assert found == {"t.csv": 100, f"t.{child}.csv": 200}
    bandsaw(*options, family, "exec", cwd=tmp_path, status=7)
    assert marks_in(tmp_path / "t.csv", family) == 200


def test_split_threads_have_a_file_and_a_clock_each(tmp_path, family):
    options = ("--focus=mark", family, "threads")
    text, messages = trace(tmp_path, "csv", *options, status=7)
    assert "as on a single core" in messages
    shared = int(select(rows(text), thread="3")[0]["cycle"])
    command = ("trace", "--format=csv", "-o", "t.csv", "--split-threads", *options)
    bandsaw(*command, cwd=tmp_path, status=7)
    found = {path.name: marks_in(path, family) for path in tmp_path.glob("t.*")}
    assert found == {"t.t1.csv": 100, "t.t2.csv": 200, "t.t3.csv": 300}
    assert int(rows((tmp_path / "t.t3.csv").read_text())[0]["cycle"]) < shared - 300 * 10


def test_compressed_files_and_pipes_hold_the_same_trace(tmp_path, mixed):
    text, _ = trace(tmp_path, "lackey", mixed)
    bandsaw("trace", "--format=lackey", "-o", "out.zst", mixed, cwd=tmp_path)
    assert run("zstd", "-dc", tmp_path / "out.zst").stdout == text
    assert bandsaw("trace", "--format=lackey", "-o", "-", mixed).stdout == text


def test_the_programs_output_stays_out_of_a_trace_on_standard_output():
    result = bandsaw("trace", "--format=ramulator", "-o", "/dev/stdout", "echo", "hello")
    assert "hello" in result.stderr
    assert re.fullmatch(r"(0x\w+ [RW]\n)+", result.stdout)


def test_a_full_disk_and_a_closed_pipe_are_errors(mixed):
    command = ("trace", "--format=lackey", "-o")
    assert "No space left" in bandsaw(*command, "/dev/full", mixed, status=125).stderr

    reader, writer = os.pipe()
    os.close(reader)
    result = bandsaw(*command, "-", mixed, stdout=writer, status=125)
    os.close(writer)
    assert "closed it before the trace ended" in result.stderr


def test_packed_addresses_stop_at_the_capacity(tmp_path, stream):
    text, messages = trace(tmp_path, "dramsim3", "--capacity=64K", stream, status=125)
    assert "--capacity" in messages
    assert max(address for address, *_ in requests(text)) == 65536 - 64


def test_a_limit_ends_a_program_that_would_not(tmp_path):
    text, messages = trace(tmp_path, "din", "--limit=1M", "yes", stdout=subprocess.DEVNULL)
    assert text.count("\n") == 1_000_000 and "--limit" in messages


def test_physical_addresses_are_the_kernels_or_are_refused(tmp_path):
    program = build("cache/pages.c", flags=["-static"])
    command = (BANDSAW, "trace", "--format=csv", "--addresses=physical", "-o", "out", program)
    if int(program.run().stdout.split()[1], 16):
        printed = run(*command, cwd=tmp_path).stdout.split()
        touches = select(rows((tmp_path / "out").read_text()), line=str(program.line("touch")))
        keys = ("virtual_address", "physical_address")
        assert [row[key] for row in select(touches, kind="write") for key in keys] == printed
        command = ("setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin", *command)
    result = run(*command, cwd=tmp_path, status=125)
    assert "CAP_SYS_ADMIN" in result.stderr and not result.stdout


@pytest.mark.parametrize(
    "options, remedy",
    [
        ("-o out", "dramsim3, dramsim2"),
        ("--format=dramsim -o out", "no format 'dramsim'"),
        ("--format=din", "-o FILE"),
        ("--format=din -o absent/out", "No such file"),
        ("--format=din -o out.gz", ".zst"),
        ("--format=din -o out --limit=lots", "10M"),
        ("--format=din -o - --split-threads", "must name a file"),
        ("--format=dramsim3 -o out --focus=main", "--toggle-collect"),
    ],
)
def test_mistakes_are_refused_before_the_program_runs(tmp_path, options, remedy):
    result = bandsaw("trace", *options.split(), "touch", "ran", cwd=tmp_path, status=125)
    assert remedy in " ".join(result.stderr.split())
    assert not list(tmp_path.iterdir())
