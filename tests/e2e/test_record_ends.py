"""Sudden ends of the program, and faults of Bandsaw itself."""

import os
import resource
import shutil
import signal

import pytest
from harness import BANDSAW, build, record, run, total
from live import Recording

EARLIER = b"an earlier profile"

caps_memory = pytest.mark.skipif(
    b"libasan" in BANDSAW.read_bytes(), reason="AddressSanitizer cannot run under a cap on memory"
)


@pytest.fixture(scope="module")
def work():
    return build("record/work.c")


def assert_holds_the_stores(profile, program):
    place = {"file": program.sources[0], "line": program.line("store")}
    assert total(profile.rows("lines"), "writes", **place) == 1000
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"]


@pytest.mark.parametrize(
    "deed, status", [("abort", -signal.SIGABRT), ("fault", -signal.SIGSEGV), ("_exit", 42)]
)
def test_a_program_that_ends_itself_loses_nothing(work, tmp_path, deed, status):
    profile = record(work, tmp_path, arguments=[deed], status=status)
    assert profile.summary()["complete"]
    assert_holds_the_stores(profile, work)
    assert "==" not in profile.result.stderr


@pytest.mark.parametrize("deed", ["serve", "spin"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_from_outside_leaves_a_profile(work, tmp_path, deed, number):
    with Recording(tmp_path, work, deed) as recording:
        assert recording.line() == "ready"
        target = {
            signal.SIGINT: -recording.pid,
            signal.SIGTERM: recording.pid,
            signal.SIGKILL: recording.named("work"),
        }
        os.kill(target[number], number)
        assert recording.wait() == -number
    assert recording.profile.summary()["complete"] == (number != signal.SIGKILL)
    assert_holds_the_stores(recording.profile, work)


def test_an_unsupported_instruction_is_explained(machine, tmp_path):
    program = build("record/work.c", toolchain=machine)
    profile = record(program, tmp_path, arguments=["wide"], status=-signal.SIGILL)
    advice = {"x86_64": ["AVX-512", "-mno-avx512f"], "aarch64": ["SVE", "+nosve"]}
    line = program.line(f"wide-{machine.machine}")
    for words in [*advice[machine.machine], f"work.c:{line}"]:
        assert words in profile.result.stderr
    assert not profile.summary()["complete"]
    assert_holds_the_stores(profile, program)


def assert_failed_cleanly(folder, messages, words):
    assert words in messages and messages.count("\n") == 1, messages
    assert os.listdir(folder) == ["bandsaw.data"]
    assert (folder / "bandsaw.data").read_bytes() == EARLIER


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bandsaw.data").write_bytes(EARLIER)
    return tmp_path


def test_the_program_outlives_its_engine(work, folder):
    with Recording(folder, work, "serve") as recording:
        assert recording.line() == "ready"
        os.kill(recording.named("bandsaw-engine"), signal.SIGKILL)
        message = recording.told("\n")
        assert recording.ask(5_000_000) == "done"
        assert recording.finish() == 125
        assert_failed_cleanly(folder, message + recording.messages(), "engine")


def test_killing_bandsaw_leaves_nothing_behind(work, folder):
    with Recording(folder, work, "spin") as recording:
        assert recording.line() == "ready"
        recording.process.kill()
        assert recording.wait() == -signal.SIGKILL
    assert (folder / "bandsaw.data").read_bytes() == EARLIER


@caps_memory
def test_an_engine_without_memory_says_so(work, folder):
    with Recording(folder, work, "serve", "hoard") as recording:
        assert recording.line() == "ready"
        resource.prlimit(recording.named("bandsaw-engine"), resource.RLIMIT_AS, (1, 1))
        assert recording.finish() == 125
        assert_failed_cleanly(folder, recording.messages(), "memory")


def test_a_profile_that_cannot_grow_is_not_saved(work, folder):
    with Recording(folder, work, "serve") as recording:
        assert recording.line() == "ready"
        resource.prlimit(recording.named("bandsaw-engine"), resource.RLIMIT_FSIZE, (9000, 9000))
        assert recording.finish() == 125
        assert_failed_cleanly(folder, recording.messages(), "cannot write")


def test_a_full_disk_is_named(work, tmp_path):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = f"mount -t tmpfs -o size=32k none '{tmp_path}' && cd '{tmp_path}'"
    if not shutil.which("unshare") or run(*private, mount, status=None).returncode != 0:
        pytest.skip("cannot mount a small file system")
    script = f"{mount}; echo earlier >bandsaw.data; '{BANDSAW}' '{work}'; echo $?; ls -A; cat *"
    result = run(*private, script)
    assert result.stdout.split() == ["125", "bandsaw.data", "earlier"]
    assert "full" in result.stderr and result.stderr.count("\n") == 1


@caps_memory
@pytest.mark.parametrize("limit", [resource.RLIMIT_FSIZE, resource.RLIMIT_DATA])
def test_a_limit_too_low_to_start_is_explained(work, folder, limit):
    def restrict():
        resource.setrlimit(limit, (12 << 20, 12 << 20))

    result = record(work, folder, status=125, preexec_fn=restrict).result
    assert_failed_cleanly(folder, result.stderr, "ulimit")


def test_a_wild_write_into_the_channel_is_noticed(work, folder):
    with Recording(folder, work, "serve", "scribble") as recording:
        assert recording.line() == "ready"
        engine = recording.named("bandsaw-engine")
        # Stopped, the engine leaves records in the ring for the program to spoil.
        os.kill(engine, signal.SIGSTOP)
        recording.process.stdin.close()
        assert recording.line() == "scribbled"
        os.kill(engine, signal.SIGCONT)
        assert recording.wait() == 125
        assert_failed_cleanly(folder, recording.messages(), "Memcheck")
