"""The record command: its refusals, the program's surroundings, and long or large runs."""

import os
import re
import resource
import shutil
import subprocess

import pytest
from harness import BANDSAW, GCC, Profile, bandsaw, build, only, record, run, total
from live import Recording

QUICK = ("--analyses", "counts")


@pytest.fixture(scope="module")
def work():
    return build("record/work.c")


def stores(profile, program):
    place = {"file": program.sources[0], "line": program.line("store")}
    return total(profile.rows("lines"), "writes", **place)


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (["no-such-program"], 127, "command not found"),
        (["./missing"], 127, "No such file"),
        (["my-script"], 127, "type ./my-script"),
        (["./text"], 126, "Permission denied"),
        (["./junk"], 126, "Exec format error"),
        (["/"], 126, "Is a directory"),
        (["./orphan"], 127, "the interpreter of ./orphan"),
        (["./set-uid"], 126, "set-uid"),
        (["record"], 125, "name a program"),
        (["--no-such-option", "./my-script"], 125, "--no-such-option"),
        (["--analyses", "flow,caches", "./my-script"], 125, "no analysis 'caches'"),
        (["--trace-children=maybe", "./my-script"], 125, "yes or no"),
        (["--D1=32768,8,64", "./my-script"], 125, "add cache to --analyses"),
        (["--analyses=cache", "--D1=1000,3,7", "./my-script"], 125, "D1"),
        (["--sysroot", "missing", "./my-script"], 125, "takes a folder"),
        (["--valgrind-option", "verbose", "./my-script"], 125, "option of Valgrind's core"),
        (["-o", "missing/profile", "./my-script"], 125, "cannot write missing/profile"),
        (["-o", "my-script", "./my-script"], 125, "would replace the program"),
        (["-o", ".", "./my-script"], 125, "Is a directory"),
        (["-o", "%q{NOT_SET_ANYWHERE}", "./my-script"], 125, "NOT_SET_ANYWHERE"),
    ],
)
def test_a_mistake_gets_one_message_before_the_run(tmp_path, arguments, status, words):
    files = {
        "my-script": (b"#!/bin/sh\necho ran\n", 0o755),
        "text": (b"echo ran\n", 0o644),
        "junk": (b"\1\0\2\0", 0o755),
        "orphan": (b"#!/no/such/shell\n", 0o755),
        "set-uid": (b"#!/bin/sh\n", 0o4755),
    }
    for name, (contents, mode) in files.items():
        (tmp_path / name).write_bytes(contents)
        (tmp_path / name).chmod(mode)
    result = bandsaw(*arguments, cwd=tmp_path, status=status)
    assert result.stdout == ""
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert sorted(os.listdir(tmp_path)) == sorted(files)


def test_an_option_that_valgrind_refuses_is_named(tmp_path):
    result = bandsaw("--valgrind-option=--no-such", "echo", "ran", cwd=tmp_path, status=125)
    assert "--no-such" in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == ""
    assert os.listdir(tmp_path) == []


def test_the_program_keeps_its_input_arguments_and_status(tmp_path):
    script = 'read line; printf "%s|" "$line" "$0" "$@"; echo own >&2; exit 9'
    arguments = ["name", "", "-o", "--", "two words", "x" * 10_000]
    result = bandsaw("sh", "-c", script, *arguments, input="fed\n", cwd=tmp_path, status=9)
    assert result.stdout.split("|") == ["fed", *arguments, ""]
    assert result.stderr.startswith("own\n") and "bandsaw report" in result.stderr


@pytest.mark.parametrize("extra", [[], ["LD_PRELOAD=libm.so.6", "VALGRIND_LIB=/else", "env"]])
def test_the_environment_is_unchanged_even_after_an_exec(tmp_path, extra):
    environment = {"PATH": "/usr/bin:/bin", "VALGRIND_OPTS": "--leak-check=full"}
    (tmp_path / ".valgrindrc").write_text("--track-origins=yes\n")
    recorded = bandsaw(*QUICK, "env", *extra, "env", env=environment, cwd=tmp_path)
    assert recorded.stdout == run("env", *extra, "env", env=environment).stdout


def test_the_programs_library_path_does_not_affect_bandsaw(work, tmp_path):
    (tmp_path / "libglib-2.0.so.0").write_text("not a library")
    arguments = [f"LD_LIBRARY_PATH={tmp_path}", work]
    assert stores(record("env", tmp_path, *QUICK, arguments=arguments), work) == 1000


def test_a_program_sees_the_name_and_limits_that_it_was_given(tmp_path):
    script = "ulimit -s 30000; exec -a alias sh -c 'echo $0; ulimit -s; cat /proc/$$/comm; :'"
    recorded = bandsaw(*QUICK, "bash", "-c", script, cwd=tmp_path)
    assert recorded.stdout.split() == ["alias", "30000", "sh"]


def test_the_limit_on_open_files_can_be_changed(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 900))

    script = """ulimit -Sn; ulimit -Hn; ulimit -Sn 500; exec 400</dev/null; echo $?
        ulimit -n 600; exec sh -c 'ulimit -Sn; ulimit -Hn; ulimit -Sn 700 || echo refused'"""
    recorded = bandsaw(*QUICK, "bash", "-c", script, cwd=tmp_path, preexec_fn=limit)
    assert recorded.stdout.split() == ["100", "900", "0", "600", "600", "refused"]


@pytest.mark.parametrize("deed", ["close-all", "close-range", "chdir"])
def test_the_profile_is_written_whatever_the_program_does(work, tmp_path, deed):
    bandsaw(*QUICK, work, deed, "5", cwd=tmp_path)
    profile = Profile(tmp_path / "bandsaw.data")
    assert profile.summary()["complete"]
    assert only(profile.rows("calls"), function="step")["calls"] == 5


def test_closed_standard_descriptors_stay_closed(tmp_path):
    script = "for n in 0 1 2; do ! test -e /proc/$$/fd/$n || exit 1; done"
    run("sh", "-c", f"'{BANDSAW}' sh -c '{script}' <&- >&- 2>&-", cwd=tmp_path)
    assert Profile(tmp_path / "bandsaw.data").summary()["complete"]


def test_a_reader_sees_the_program_close_its_output(work, tmp_path):
    with Recording(tmp_path, *QUICK, work, "close-output") as recording:
        assert recording.process.stdout.read() == b""
        assert recording.process.poll() is None
        assert recording.finish() == 0


def test_the_name_of_the_profile_expands_and_the_old_one_is_kept(tmp_path):
    environment = {**os.environ, "RANK": "3"}
    result = bandsaw(
        *QUICK, "-o", "p.%q{RANK}.%p", "sh", "-c", "echo $$", cwd=tmp_path, env=environment
    )
    name = f"p.3.{result.stdout.strip()}"
    assert os.listdir(tmp_path) == [name]
    earlier = (tmp_path / name).read_bytes()
    bandsaw(*QUICK, "-o", name, "true", cwd=tmp_path)
    assert (tmp_path / f"{name}.old").read_bytes() == earlier != (tmp_path / name).read_bytes()


def test_a_profile_can_go_down_a_pipe(work, tmp_path):
    result = bandsaw(*QUICK, "-o", "/dev/stdout", work, text=False, cwd=tmp_path)
    (tmp_path / "copy").write_bytes(result.stdout)
    assert stores(Profile(tmp_path / "copy"), work) == 1000


def test_an_awkward_path_is_run_and_reported(work, tmp_path):
    path = tmp_path / "-a 'b\" %p,\né"
    shutil.copy(work, path)
    bandsaw("record", "--", f"./{path.name}", cwd=tmp_path)
    assert stores(Profile(tmp_path / "bandsaw.data"), work) == 1000


def test_an_unknown_system_call_is_explained(work, tmp_path):
    result = record(work, tmp_path, *QUICK, arguments=["unknown-call"] * 2).result
    assert result.stdout == "ENOSYS\n" * 2
    assert len(re.findall("does not know a system call.*1023", result.stderr)) == 1


def test_the_same_command_gives_the_same_reports_and_traces(work, tmp_path):
    outputs = []
    for _ in range(2):
        profile = record(work, tmp_path, "--analyses", "all", arguments=["3000"])
        bandsaw("trace", "--format", "csv", "-o", "trace", work, "3000", cwd=tmp_path)
        views = ["flow", "lines", "calls", "data", "align", "cache", "copies", "dead"]
        reports = {view: profile.text(view, "--format", "csv") for view in views}
        outputs.append({**reports, "trace": (tmp_path / "trace").read_text()})
    assert [name for name in outputs[0] if outputs[0][name] != outputs[1][name]] == []


def test_one_core_is_enough(work, tmp_path):
    core = min(os.sched_getaffinity(0))
    profile = record(
        work, tmp_path, arguments=["2000000"], preexec_fn=lambda: os.sched_setaffinity(0, {core})
    )
    assert only(profile.rows("calls"), function="step")["calls"] == 2_000_000


def peak_bytes(folder, *arguments):
    """The peak memory of the largest process of a recording."""
    process = subprocess.Popen([BANDSAW, *arguments], cwd=folder, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return usage.ru_maxrss * 1024


def test_a_run_ten_times_as_long_is_no_larger(work, tmp_path):
    peaks = [peak_bytes(tmp_path, "-o", count, work, count) for count in ("1000000", "10000000")]
    sizes = [(tmp_path / count).stat().st_size for count in ("1000000", "10000000")]
    assert peaks[1] < 1.1 * peaks[0]
    assert sizes[1] < 1.2 * sizes[0]


def test_memory_follows_what_is_touched_of_a_terabyte(work, tmp_path):
    assert peak_bytes(tmp_path, work, "terabyte") < peak_bytes(tmp_path, "-o", "plain", work) + 50e6
    rows = Profile(tmp_path / "bandsaw.data").rows("flow")
    ends = {"writer_line": work.line("far-write"), "reader_line": work.line("far-read")}
    assert total(rows, "bytes", **ends) == 80


def test_a_mapping_that_valgrind_refuses_is_explained(work, tmp_path):
    result = record(work, tmp_path, *QUICK, arguments=["unhinted"]).result
    # Later versions of Valgrind have more room.
    assert result.stdout == "45\n" or "refused a mapping of 68.7 GB" in result.stderr


def test_counts_go_past_32_bits(tmp_path):
    program = build("record/many_accesses.c")
    rows = record(program, tmp_path, *QUICK).rows("lines")
    row = only(rows, file=program.sources[0], line=program.line("read"))
    assert row["reads"] == row["bytes_read"] == 2**32 + 32


def test_the_stack_is_as_large_as_its_limit(work, tmp_path):
    def limit():
        hard = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (40 << 20, hard))

    profile = record(work, tmp_path, *QUICK, arguments=["overflow"], status=-11, preexec_fn=limit)
    assert "overflowed its stack" in profile.result.stderr
    assert 38 << 20 < profile.summary()["bytes_written"] < 44 << 20


@pytest.mark.parametrize(
    "how, threads, trips",
    [("together", 4, 1_000_000), ("openmp", 4, 100_000), ("spin", 3, 1000), ("together", 1000, 10)],
)
def test_threads_are_counted_exactly(tmp_path, how, threads, trips):
    program = build("record/threads.c", toolchain=GCC.using("-fopenmp"))
    profile = record(program, tmp_path, arguments=[how, threads, trips])
    assert stores(profile, program) == threads * trips
    (process,) = profile.summary()["processes"]
    assert process["threads"] == threads + (how != "openmp")


def test_too_many_threads_are_explained(tmp_path):
    program = build("record/threads.c", toolchain=GCC.using("-fopenmp"))
    options = [*QUICK, "--valgrind-option=--max-threads=10"]
    profile = record(program, tmp_path, *options, arguments=["together", 20, 1], status=125)
    assert "too many live threads" in profile.result.stderr
    assert not profile.summary()["complete"]
