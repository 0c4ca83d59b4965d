"""A recording that a test talks to while it runs."""

import contextlib
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from harness import BANDSAW, Profile, bandsaw

PATIENCE_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def read_until(descriptor, ending):
    """Reads up to and including `ending`, and no further."""
    data = b""
    while not data.endswith(ending.encode()):
        assert select.select([descriptor], [], [], PATIENCE_SECONDS)[0], f"stuck after {data}"
        byte = os.read(descriptor, 1)
        assert byte, f"the output ended after {data}"
        data += byte
    return data.decode(errors="replace")


def session_members(session):
    """Maps the pid of each live process of a session to its name and state."""
    members = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            start, _, rest = path.read_text(errors="replace").rpartition(") ")
            fields = rest.split()
            if fields and int(fields[3]) == session and fields[0] != "Z":
                members[int(path.parent.name)] = (start.partition("(")[2], fields[0])
    return members


def kill_session(session):
    for pid in session_members(session):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


class Recording:
    """`bandsaw record ARGUMENTS` in a session of its own, as a context manager."""

    def __init__(self, folder, *arguments):
        self.folder = folder
        self.profile = Profile(folder / "bandsaw.data")
        self.process = subprocess.Popen(
            [BANDSAW, "record", *arguments],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        kill_session(self.pid)
        self.process.__exit__(*exception)

    def line(self):
        return read_until(self.process.stdout.fileno(), "\n").strip()

    def ask(self, text):
        """Sends the program a line, and returns its answer."""
        self.process.stdin.write(f"{text}\n".encode())
        return self.line()

    def told(self, ending):
        """Bandsaw's messages up to some words."""
        return read_until(self.process.stderr.fileno(), ending)

    def named(self, name):
        """The pid of the one process of that name."""
        (pid,) = [pid for pid, member in session_members(self.pid).items() if member[0] == name]
        return pid

    def control(self, *arguments, **options):
        return bandsaw("control", *arguments, self.pid, cwd=self.folder, **options)

    def wait(self):
        """The exit status, or minus a signal, once Bandsaw has cleared up after itself."""
        status = self.process.wait(PATIENCE_SECONDS)
        wait_until(lambda: not session_members(self.pid))
        assert not list(self.folder.glob(".bandsaw-*"))
        return status

    def finish(self):
        """Ends the program's input, and waits."""
        self.process.stdin.close()
        return self.wait()

    def messages(self):
        return self.process.stderr.read().decode()
