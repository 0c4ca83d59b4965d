"""Processes that the program starts, in every way."""

import errno
import os
import shutil
import signal

import pytest
from harness import BANDSAW, GCC, build, record, run, total
from live import Recording

SIZE = 1_000_000
QUICK = ("--analyses", "counts")


@pytest.fixture(scope="module")
def children():
    return build("record/children.c")


@pytest.fixture(scope="module")
def work():
    return build("record/work.c")


def count(profile, key, program, marker, *options):
    rows = profile.rows("lines", *options)
    return total(rows, key, file=program.sources[0], line=program.line(marker))


def test_a_forked_child_reads_what_its_parent_wrote(machine, tmp_path):
    program = build("record/children.c", toolchain=machine)
    profile = record(program, tmp_path, arguments=["fork"])
    parent, child = profile.summary()["processes"]
    assert child["parent_pid"] == parent["pid"]
    ends = {"writer_line": program.line("fill"), "reader_line": program.line("sum")}
    assert total(profile.rows("flow", "--process", child["pid"]), "bytes", **ends) == SIZE
    assert total(profile.rows("flow", "--process", parent["pid"]), "bytes", **ends) == 0
    assert count(profile, "writes", program, "fill") == SIZE


def test_many_children_at_once(children, tmp_path):
    profile = record(children, tmp_path, *QUICK, arguments=["many"])
    assert len(profile.summary()["processes"]) == 21 and profile.summary()["complete"]
    assert count(profile, "writes", children, "fill") == SIZE
    assert count(profile, "reads", children, "glance") == 20


@pytest.mark.parametrize("how", ["exec", "fexecve", "vfork", "spawn", "system"])
def test_nothing_is_missed_or_counted_twice(children, work, tmp_path, how):
    profile = record(children, tmp_path, *QUICK, arguments=[how, work])
    assert profile.summary()["complete"]
    assert count(profile, "writes", children, "fill") == SIZE
    assert count(profile, "writes", work, "store") == 1000


def test_a_script_runs_programs_of_either_machine(machine, work, tmp_path):
    other = build("record/children.c", toolchain=machine)
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\ncd /\n'{work}' | '{other}' exec '{work}' _exit\n")
    script.chmod(0o755)
    profile = record("./script", tmp_path, *QUICK, status=42)
    assert count(profile, "writes", other, "fill") == SIZE
    assert count(profile, "writes", work, "store", "--process", "work") == 2000


def test_scripts_get_the_arguments_that_the_kernel_gives(tmp_path):
    scripts = {
        "inner": '#!/bin/sh\nprintf "%s|" "$0" "$@"\n',
        "outer": "#! ./inner  two words \n",
        "plain": "./outer last\n",
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    native = run("./outer", "last", cwd=tmp_path).stdout
    assert record("./plain", tmp_path, *QUICK).result.stdout == native


def test_a_program_goes_on_after_a_failed_exec(children, tmp_path):
    profile = record(children, tmp_path, *QUICK, arguments=["exec", "missing"])
    assert "exec: No such file" in profile.result.stderr
    assert count(profile, "reads", children, "sum") == SIZE


def test_spawning_a_missing_program_fails(children, tmp_path):
    children.run("spawn", "/no/such/program", status=errno.ENOENT)
    arguments = ["spawn", "/no/such/program"]
    record(children, tmp_path, *QUICK, arguments=arguments, status=errno.ENOENT)


def test_exec_takes_a_bare_name_from_the_current_folder(children, work, tmp_path):
    shutil.copy(work, tmp_path / "true")
    record(children, tmp_path, *QUICK, arguments=["exec", "true", "_exit"], status=42)


def test_a_pending_signal_survives_exec(children, tmp_path):
    children.run("pending", status=-signal.SIGUSR1)
    record(children, tmp_path, *QUICK, arguments=["pending"], status=-signal.SIGUSR1)


def assert_runs_unrecorded(children, folder, command, status, *options):
    arguments = ["vfork", *command]
    profile = record(children, folder, *QUICK, *options, arguments=arguments, status=status)
    assert f"{command[0]}, which was not profiled" in " ".join(profile.result.stderr.split())
    assert len(profile.summary()["processes"]) == 2


def test_children_can_be_left_alone(children, work, tmp_path):
    shutil.copy(work, tmp_path / "work")
    assert_runs_unrecorded(children, tmp_path, ["./work", "_exit"], 42, "--trace-children=no")


def test_a_set_uid_program_runs_unrecorded(children, work, tmp_path):
    shutil.copy(work, tmp_path / "work")
    (tmp_path / "work").chmod(0o4755)
    assert_runs_unrecorded(children, tmp_path, ["./work", "_exit"], 42)


def test_a_program_that_loses_sight_of_bandsaw_still_runs_others(tmp_path):
    shutil.copy(BANDSAW, tmp_path)
    places = [BANDSAW.parent / "libexec", BANDSAW.parent.parent / "libexec"]
    (tmp_path / "libexec").symlink_to(next(filter(os.path.exists, places)))
    result = run("./bandsaw", *QUICK, "sh", "-c", "rm bandsaw; /bin/echo ran", cwd=tmp_path)
    assert result.stdout == "ran\n" and "not profiled" in " ".join(result.stderr.split())


@pytest.mark.x86_64
def test_a_32_bit_program_runs_unrecorded(children, tmp_path):
    program = build("record/exit32.c", toolchain=GCC.using("-m32", "-static", "-nostdlib"))
    shutil.copy(program, tmp_path / "old")
    assert "32-bit" in record("./old", tmp_path, status=126).result.stderr
    if run("sh", "-c", "./old", cwd=tmp_path, status=None).returncode != 32:
        pytest.skip("this kernel runs no 32-bit programs")
    assert_runs_unrecorded(children, tmp_path, ["./old"], 32)


def test_a_daemon_is_named_and_awaited(children, tmp_path):
    with Recording(tmp_path, *QUICK, children, "daemon") as recording:
        pid = recording.line().split()[0]
        assert f"  {pid}  " in recording.told("Ctrl-C")
        assert recording.finish() == 7
    assert recording.profile.summary()["complete"]
    assert count(recording.profile, "reads", children, "sum") == 2 * SIZE


def test_an_interrupt_saves_and_lets_a_daemon_go(children, tmp_path):
    with Recording(tmp_path, *QUICK, children, "daemon") as recording:
        recording.line()
        recording.told("Ctrl-C")
        os.killpg(recording.pid, signal.SIGINT)
        assert recording.wait() == 7
        recording.process.stdin.close()
        assert recording.line() == str(SIZE)
    assert not recording.profile.summary()["complete"]
    assert count(recording.profile, "reads", children, "sum") == SIZE
