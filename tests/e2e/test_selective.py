"""Profiling a part of a run: client requests, options and `bandsaw control`."""

import subprocess
from contextlib import contextmanager

import pytest

from harness import BANDSAW, GCC, Profile, bandsaw, build, only, record, total


def script_program(toolchain=GCC):
    flags = ["-O0", "-static", "-pthread", "-idirafter", "/usr/include"]
    return build("selective/script.c", toolchain=toolchain, flags=flags)


def play(script, folder, *options, toolchain=GCC):
    return record(script_program(toolchain), folder, *options, arguments=script.split())


def works(profile, *options):
    return total(profile.rows("calls", *options), "calls", function="work")


def works_by_part(profile):
    """The calls of work() in each dump, and then in the rest."""
    dumps = [part["number"] for part in profile.summary("--part", "all")["parts"] if part["number"]]
    return [works(profile, "--part", part) for part in [*dumps, "rest"]]


def test_a_zero_forgets_the_counts_of_every_analysis(machine, tmp_path):
    profile = play("100 zero 7 dump 20", tmp_path, "--analyses", "all", toolchain=machine)
    line = script_program(machine).line("work")
    assert works(profile) == 7
    assert works(profile, "--part", "rest") == 20
    assert works(profile, "--part", "all") == 27
    assert only(profile.rows("lines"), file="script.c", line=line)["executions"] == 7
    assert total(profile.rows("align", "--by", "line"), "count", line=line, access="write") == 7
    assert only(profile.rows("data"), name="sink")["writes"] == 7
    assert only(profile.rows("cache"), file="script.c", line=line)["writes"] == 7
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"]


def table_flow(profile, toolchain=GCC):
    """The one flow that carries the table to sum()."""
    line = script_program(toolchain).line("sum")
    rows = [row for row in profile.rows("flow") if row["bytes"] > row["local_bytes"]]
    return only(rows, reader_file="script.c", reader_line=line, bytes=4000)


@pytest.mark.parametrize(
    "script", ["fill zero sum", "fill dump sum dump", "toggle fill toggle sum"]
)
def test_a_byte_keeps_its_writer(script, tmp_path):
    assert table_flow(play(script, tmp_path))["writer_line"] == script_program().line("fill")


def test_bytes_written_without_instrumentation_say_so(machine, tmp_path):
    flow = table_flow(play("fill stop fill start sum", tmp_path, toolchain=machine), machine)
    assert flow["writer_file"] is None
    assert "instrumentation" in flow["writer_function"]


def test_dumps_are_parts_with_labels(tmp_path):
    profile = play("1 dump=load 2 dump 4 dump=solve 8 dump=solve 16", tmp_path)
    assert works_by_part(profile) == [1, 2, 4, 8, 16]
    assert works(profile) == 15
    assert works(profile, "--part", "solve") == 12
    never = only(profile.rows("lines", "--part", 2), line=script_program().line("fill"))
    assert never["executions"] == 0


CASES = {
    "toggle": ("1 toggle 2 toggle 4", [], [5]),
    "toggle is per thread": ("toggle thread 2", [], [1000]),
    "stop and start": ("1 stop 2 stop 4 start 8 start 16", [], [25]),
    "cachegrind's codes": ("1 cachegrind-stop 2 cachegrind-start 4", [], [5]),
    "instr-atstart": ("1 start 2 stop 4", ["--instr-atstart=no"], [2]),
    "collect-atstart": ("1 thread toggle 2", ["--collect-atstart=no"], [2]),
    "toggle-collect": ("10 phase 20 phase", ["--toggle-collect=ph?s*"], [6]),
    "toggle-collect as a hole": (
        "10 phase 20",
        ["--toggle-collect=phase", "--collect-atstart=yes"],
        [30],
    ),
    "toggle-collect of a thread": ("1 thread", ["--toggle-collect=other_thread"], [1000]),
    "zero-before": ("10 phase 20", ["--zero-before=phase"], [23]),
    "dump-before": ("10 phase 20 phase", ["--dump-before=phase"], [10, 23, 3]),
    "dump-after": ("10 phase 20 phase 1", ["--dump-after=phase"], [13, 23, 1]),
    "call by call": ("9 phase 9 phase", ["--zero-before=phase", "--dump-after=phase"], [3, 3, 0]),
}


@pytest.mark.parametrize("script, options, expected", CASES.values(), ids=CASES.keys())
def test_requests_and_options(script, options, expected, tmp_path):
    profile = play(script, tmp_path, "--analyses", "counts", *options)
    assert works_by_part(profile) == expected
    assert "matched no" not in profile.result.stderr


def test_a_toggled_function_has_its_calls_and_all_of_the_cost(machine, tmp_path):
    profile = play("10 phase phase", tmp_path, "--toggle-collect=phase", toolchain=machine)
    phase = only(profile.rows("calls"), function="phase")
    assert phase["calls"] == 6
    assert phase["inclusive_instructions"] == profile.summary()["instructions"]


@pytest.mark.parametrize(
    "option, words",
    [
        ("--toggle-collect=wrok", "--toggle-collect 'wrok' matched no call"),
        ("--dump-after=wrok", "--dump-after 'wrok' matched no call"),
        ("--instr-atstart=no", "Nothing was counted"),
    ],
)
def test_an_option_that_never_took_effect_is_pointed_out(option, words, tmp_path):
    assert words in play("1", tmp_path, "--analyses", "counts", option).result.stderr


@contextmanager
def paused_recording(script, folder):
    """Yields a function that runs `bandsaw control` while the script is at its next `wait`."""
    command = [BANDSAW, "record", "-o", folder / "bandsaw.data", script_program(), *script.split()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=folder
    ) as recorder:

        def control(action):
            assert recorder.stdout.readline() == "waiting\n"
            bandsaw("control", action, recorder.pid)
            print(file=recorder.stdin, flush=True)

        try:
            yield control
        finally:
            recorder.stdin.close()
    assert recorder.returncode == 0


def test_control_steers_a_running_recording(tmp_path):
    with paused_recording("100 wait 7 wait 1 wait 2 wait 4", tmp_path) as control:
        for action in ("zero", "dump", "toggle", "toggle"):
            control(action)
    assert works_by_part(Profile(tmp_path / "bandsaw.data")) == [7, 5]


def test_a_snapshot_is_the_profile_so_far(tmp_path):
    profile = Profile(tmp_path / "bandsaw.data")
    with paused_recording("7 wait 2 wait", tmp_path) as control:
        control("snapshot")
        assert (works(profile), profile.summary()["complete"]) == (7, False)
    assert (works(profile), profile.summary()["complete"]) == (9, True)
