"""bandsaw control. Every order names its recording, since other tests run theirs meanwhile."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BANDSAW, Profile, bandsaw, build, run, total
from live import Recording

# Orders a zero as another user, with none of the command's own checks.
BARE_CLIENT = """
import contextlib, os, socket, sys
os.setuid(65534)
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
link.connect("\\0" + sys.argv[1])
answer = b""
with contextlib.suppress(ConnectionError):
    link.send(bytes(16))
    answer = link.recv(100)
print("obeyed" if answer else "refused")
"""


@pytest.fixture(scope="module")
def work():
    return build("record/work.c")


def steps(profile, *options):
    return total(profile.rows("calls", *options), "calls", function="step")


def serve(recording, *script):
    """Numbers in the script are steps for the program to take, and the rest are orders."""
    assert recording.line() == "ready"
    for item in script:
        if isinstance(item, int):
            assert recording.ask(item) == "done"
        else:
            recording.control(*item.split())


def test_zero_and_dump_make_parts(work, tmp_path):
    with Recording(tmp_path, work, "serve") as recording:
        serve(recording, 100, "zero", 7, "dump --label warm", 20, "dump", 3)
        assert recording.finish() == 0
    assert [steps(recording.profile, "--part", part) for part in ("warm", 2, "rest")] == [7, 20, 3]


def test_zero_and_dump_cover_processes_that_have_ended(work, tmp_path):
    script = f"'{work}' 1000; echo; read _; '{work}' 30; '{work}' serve; exit"
    with Recording(tmp_path, "sh", "-c", script) as recording:
        recording.line()
        recording.control("zero")
        assert recording.ask("go") == "ready"
        for count, label in ((7, "it's"), (20, "later")):
            assert recording.ask(count) == "done"
            recording.control("dump", "--label", label)
        assert recording.finish() == 0
    profile = recording.profile
    parts = ("it's", "later", "rest", "all")
    assert [steps(profile, "--part", part) for part in parts] == [37, 20, 0, 57]
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"]


def test_toggle_turns_counting_on_and_off(work, tmp_path):
    with Recording(tmp_path, "--collect-atstart=no", work, "serve") as recording:
        serve(recording, 100, "toggle", 7, "toggle", 20)
        assert recording.finish() == 0
    assert steps(recording.profile) == 7


def test_instrumentation_starts_and_stops(work, tmp_path):
    with Recording(tmp_path, "--instr-atstart=no", work, "serve") as recording:
        # By the third time, nothing on the way needs translating.
        serve(recording, 7, 7, 7, "start", 7, 7, 7, "stop", 20)
        assert recording.finish() == 0
    assert steps(recording.profile) == 21


def test_a_snapshot_holds_every_process_and_changes_nothing(work, tmp_path):
    (tmp_path / "bandsaw.data").write_text("earlier")
    script = f"'{work}' 1000; '{work}' serve; exit"
    with Recording(tmp_path, "sh", "-c", script) as recording:
        serve(recording, 7, "snapshot")
        assert steps(recording.profile) == 1007
        assert not recording.profile.summary()["complete"]
        recording.ask(20)
        bandsaw("control", "snapshot", "-o", "other", recording.named("work"), cwd=tmp_path)
        assert steps(Profile(tmp_path / "other")) == 1027
        assert "cannot write" in recording.control("snapshot", "-o", "no/where", status=1).stderr
        assert recording.finish() == 0
    assert steps(recording.profile) == 1027 and recording.profile.summary()["complete"]
    assert (tmp_path / "bandsaw.data.old").read_text() == "earlier"


def test_a_snapshot_of_a_busy_program_adds_up(work, tmp_path):
    with Recording(tmp_path, work, "spin") as recording:
        serve(recording, "snapshot")
    profile = recording.profile
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"]


def test_a_lone_recording_needs_no_process_id(tmp_path):
    private = ["unshare", "--map-root-user", "--net"]
    if not shutil.which("unshare") or run(*private, "true", status=None).returncode != 0:
        pytest.skip("cannot hide the recordings of other tests")
    assert "no recording" in run(*private, BANDSAW, "control", "zero", status=1).stderr
    inner = [BANDSAW, "control", "dump", "--label", "inside"]
    outer = [BANDSAW, "--trace-children=no", "sh", "-c", '"$@"; exit', "sh"]
    run(*private, *outer, *inner, cwd=tmp_path)
    parts = Profile(tmp_path / "bandsaw.data").summary()["parts"]
    assert "inside" in [part["label"] for part in parts]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_user_cannot_steer(work, tmp_path):
    with Recording(tmp_path, work, "serve") as recording, open(BANDSAW, "rb") as executable:
        serve(recording, 7)
        # The other user may be unable to enter the build folder.
        options = {"user": 65534, "pass_fds": [executable.fileno()], "status": 1}
        result = run(f"/dev/fd/{executable.fileno()}", "control", "zero", recording.pid, **options)
        assert "no recording of yours" in result.stderr
        sockets = Path("/proc/net/unix").read_text(errors="replace")
        name = re.search(rf"@(bandsaw\.0\.{recording.pid}\.\w+)", sockets)
        assert run(sys.executable, "-c", BARE_CLIENT, name[1], cwd="/").stdout == "refused\n"
        assert recording.finish() == 0
    assert steps(recording.profile) == 7


@pytest.mark.parametrize(
    "arguments", [[], ["pause"], ["dump", "warm"], ["zero", "--label", "x"], ["zero", "1", "2"]]
)
def test_wrong_usage(arguments):
    assert bandsaw("control", *arguments, status=2).stderr.count("\n") == 1
