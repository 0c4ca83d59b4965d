"""A kill at any moment of writing leaves either the old profile or the new one."""

import os
import shutil
import signal

import pytest

from harness import GCC, Profile, bandsaw, build, record, total


@pytest.mark.parametrize("command", ["record", "merge"])
def test_a_kill_before_each_change_to_a_file(command, tmp_path):
    program = build("compare/seed.c", toolchain=GCC.using("-O1", "-static", "-nostartfiles"))
    killer = build("compare/kill_at.c", flags=["-shared", "-fPIC"])
    old = record(program, tmp_path, "--analyses", "align", "--toggle-collect=sum", output="old")
    whole = record(program, tmp_path, "--analyses", "align", output="whole")
    operands = ["--analyses=align", program] if command == "record" else [whole]
    reads = whole.summary()["reads"]

    outcomes = []
    for step in range(1, 1000):
        folder = tmp_path / str(step)
        folder.mkdir()
        output = shutil.copy(old, folder / "output")
        plan = {"LD_PRELOAD": str(killer), "KILL_AT": str(step), "KILL_COUNTER": f"{folder}/steps"}
        result = bandsaw(command, "-o", output, *operands, env=os.environ | plan, status=None)
        is_old = output.read_bytes() == old.path.read_bytes()
        if not is_old:
            assert total(Profile(output).rows("align"), "count", access="read") == reads
            assert (folder / "output.old").read_bytes() == old.path.read_bytes()
        if result.returncode == 0:
            break
        outcomes.append((result.returncode, is_old))
    assert result.returncode == 0, result.stderr
    assert not is_old and len(outcomes) > 20
    assert {(-signal.SIGKILL, True), (-signal.SIGKILL, False)} <= set(outcomes)
