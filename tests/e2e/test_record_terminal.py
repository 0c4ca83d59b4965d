"""Signals, job control and the progress line, mostly through a real shell on a terminal."""

import os
import pty
import re
import signal
import termios

import pytest
from harness import BANDSAW, Profile, build, only
from live import Recording, kill_session, read_until, session_members, wait_until

PROMPT = "prompt> "


@pytest.fixture(scope="module")
def work():
    return build("record/work.c")


class Shell:
    """An interactive bash."""

    def __init__(self, folder):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(folder)
            for number in (signal.SIGINT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
                signal.signal(number, signal.SIG_DFL)
            environment = {"PS1": PROMPT, "TERM": "xterm", "PATH": os.environ["PATH"]}
            os.execvpe("bash", ["bash", "--norc", "--noediting", "+o", "history"], environment)
        termios.tcsetwinsize(self.terminal, (24, 80))
        self.type("", PROMPT)

    def type(self, keys, awaited):
        os.write(self.terminal, keys.encode())
        return read_until(self.terminal, awaited)

    def state(self, name):
        return dict(session_members(self.pid).values()).get(name)

    def status(self):
        return int(re.search(r"status (\d+)", self.type("echo status $?\n", PROMPT))[1])


@pytest.fixture
def shell(tmp_path):
    shell = Shell(tmp_path)
    yield shell
    kill_session(shell.pid)
    os.waitpid(shell.pid, 0)
    os.close(shell.terminal)


def test_ctrl_z_stops_a_waiting_program_and_its_read_goes_on(shell, work, tmp_path):
    shell.type(f"{BANDSAW} --analyses counts {work} serve\n", "ready")
    assert "Stopped" in shell.type("\x1a", PROMPT)
    assert shell.state("work") == "T"
    assert shell.status() == 128 + signal.SIGTSTP
    shell.type("fg\n7\n", "done")
    shell.type("\x04", PROMPT)
    assert shell.status() == 0
    assert only(Profile(tmp_path / "bandsaw.data").rows("calls"), function="step")["calls"] == 7


def test_ctrl_z_and_ctrl_c_reach_a_busy_program(shell, work, tmp_path):
    shell.type(f"{BANDSAW} --analyses counts {work} spin\n", "ready")
    assert "Stopped" in shell.type("\x1a", PROMPT)
    assert shell.state("work") == "T"
    shell.type("fg\n", "spin")
    wait_until(lambda: shell.state("work") != "T")
    shell.type("\x03", PROMPT)
    assert shell.status() == 128 + signal.SIGINT
    assert Profile(tmp_path / "bandsaw.data").summary()["complete"]


def test_a_background_job_stops_when_it_reads_the_terminal(shell, work):
    shell.type(f"{BANDSAW} --analyses counts {work} serve & wait $!\n", PROMPT)
    assert shell.status() == 128 + signal.SIGTTIN
    shell.type("fg\n1\n", "done")


def test_progress_keeps_to_the_last_row_and_is_removed(shell, work):
    shown = shell.type(f"{BANDSAW} --analyses counts {work} serve\n", " instructions")
    assert "\x1b[1;23r" in shown and "\x1b[24;1H" in shown
    assert "\x1b[r" in shell.type("\x04", "Profile of")


@pytest.mark.parametrize("to_group", [False, True], ids=["to-bandsaw", "to-group"])
def test_a_signal_arrives_once(work, tmp_path, to_group):
    with Recording(tmp_path, "--analyses", "counts", work, "count-interrupts") as recording:
        assert recording.line() == "ready"
        for count in range(1, 4):
            os.kill(-recording.pid if to_group else recording.pid, signal.SIGINT)
            # Bandsaw deals with signals before it answers.
            recording.control("start")
            assert recording.ask("") == str(count)
        assert recording.finish() == 0


def test_bandsaw_follows_a_program_that_alone_is_stopped_and_continued(work, tmp_path):
    with Recording(tmp_path, "--analyses", "counts", work, "serve") as recording:
        assert recording.line() == "ready"
        os.kill(recording.named("work"), signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(recording.pid, os.WUNTRACED)[1])
        assert "is stopped" in recording.control("zero", status=1).stderr
        os.kill(recording.named("work"), signal.SIGCONT)
        assert recording.finish() == 0
