"""Builds test programs, runs Bandsaw on them and reads its reports.

    program = build("flow/fill.c", toolchain=GCC, flags=["-O0"])
    profile = record(program, tmp_path, "--analyses", "flow")
    row = only(profile.rows("flow"), writer_line=program.line("fill"))

BANDSAW names the executable under test; the default is build/bandsaw in this checkout.
"""

import fcntl
import hashlib
import json
import os
import platform
import re
import signal
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
BANDSAW = Path(os.environ.get("BANDSAW", ROOT / "build" / "bandsaw")).resolve()
HOST = platform.machine()
AARCH64_SYSROOT = "/usr/aarch64-linux-gnu"

_CACHE = ROOT / "build" / "test-programs"
_HANG_SECONDS = 300


@dataclass(frozen=True)
class Toolchain:
    """A compiler, its C++ twin if it has one, and the flags that every program gets."""

    cc: str
    cxx: str
    machine: str = HOST
    flags: tuple = ("-g", "-O2")

    def using(self, *flags):
        """The same compilers with more flags; of two -O levels the later one counts."""
        return replace(self, flags=self.flags + flags)

    @property
    def emulator(self):
        """What goes before a command to run this toolchain's programs without Bandsaw."""
        return [] if self.machine == HOST else ["qemu-aarch64", "-L", AARCH64_SYSROOT]


GCC = Toolchain("gcc", "g++")
CLANG = Toolchain("clang", "clang++")
AARCH64 = Toolchain("aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++", "aarch64")
GFORTRAN = Toolchain("gfortran", None)
RUSTC = Toolchain("rustc", None, flags=("-g", "-O"))


def run(*command, status=0, **options):
    """Runs a command and checks its exit status, unless that is None.

    Output is captured as text. Other options go to subprocess.Popen, and `input` is fed to the
    command. A command that hangs is killed together with its children.
    """
    command = [str(word) for word in command]
    feed = options.pop("input", None)
    options = {
        "stdin": subprocess.DEVNULL if feed is None else subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        **options,
    }
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            stdout, stderr = process.communicate(feed, timeout=_HANG_SECONDS)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert status in (None, process.returncode), (
        f"{' '.join(command)} exited {process.returncode}, not {status}\n{stderr}"
    )
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)


def bandsaw(*arguments, **options):
    """Runs Bandsaw; the options are those of run()."""
    return run(BANDSAW, *arguments, **options)


def line_of(source, marker):
    """The number of the one line of a source file whose comment holds `@marker`."""
    pattern = re.compile(rf"@{re.escape(marker)}(?![\w-])")
    lines = (PROGRAMS / source).read_text(errors="replace").split("\n")
    found = [number for number, text in enumerate(lines, 1) if pattern.search(text)]
    assert len(found) == 1, f"@{marker} is on {len(found)} lines of {source}"
    return found[0]


@dataclass(frozen=True)
class Program:
    """A built executable or library. It can stand wherever a path can."""

    path: Path
    sources: tuple
    toolchain: Toolchain

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def line(self, marker, source=None):
        """The line marked `@marker` in the first source, or in the one named."""
        return line_of(source or self.sources[0], marker)

    def run(self, *arguments, **options):
        """Runs the program without Bandsaw."""
        return run(*self.toolchain.emulator, self.path, *arguments, **options)


def build(*sources, toolchain=GCC, flags=(), name=None):
    """Compiles and links sources, given by absolute path or relative to tests/programs.

    The flags come last, so they may name libraries. The result is shared by all tests and kept
    until the command, a source or a header beside one changes: copy it before changing it.
    """
    paths = tuple(PROGRAMS / source for source in sources)
    is_cxx = any(path.suffix in (".cc", ".cpp") for path in paths)
    compiler = toolchain.cxx if is_cxx else toolchain.cc
    command = [compiler, *toolchain.flags, *map(str, paths), *map(str, flags)]

    digest = hashlib.sha256(repr(command).encode())
    headers = sorted({header for path in paths for header in path.parent.glob("*.h")})
    for path in [*paths, *headers]:
        digest.update(path.read_bytes())
    folder = _CACHE / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    output = folder / (name or paths[0].stem)

    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            run(*command, "-o", output, cwd=folder)
    return Program(output, paths, toolchain)


@dataclass(frozen=True)
class Profile:
    """A saved profile, with the finished process that recorded it."""

    path: Path
    result: subprocess.CompletedProcess = None

    def __fspath__(self):
        return str(self.path)

    __str__ = __fspath__

    def text(self, view, *options):
        """What `bandsaw report VIEW` prints."""
        return bandsaw("report", view, "-i", self.path, *options).stdout

    def report(self, view, *options):
        """The whole JSON object of a view."""
        return json.loads(self.text(view, "--format", "json", *options))

    def rows(self, view, *options):
        return self.report(view, *options)["rows"]

    def summary(self, *options):
        return self.report("summary", *options)


def record(program, folder, *options, arguments=(), output="bandsaw.data", **run_options):
    """Runs `bandsaw record OPTIONS -- PROGRAM ARGUMENTS` in a folder, which gets the profile."""
    path = Path(folder) / output
    result = bandsaw(
        "record", "-o", path, *options, "--", program, *arguments, cwd=folder, **run_options
    )
    return Profile(path, result)


def select(rows, **wanted):
    """The rows that have the wanted values. A key that ends in `file` matches by its tail."""

    def matches(row, key, value):
        if key.endswith("file") and value is not None and row[key] is not None:
            return row[key] == str(value) or row[key].endswith(f"/{value}")
        return row[key] == value

    return [row for row in rows if all(matches(row, *item) for item in wanted.items())]


def only(rows, **wanted):
    """The one row that has the wanted values."""
    found = select(rows, **wanted)
    assert len(found) == 1, f"{len(found)} rows have {wanted}: {found[:5]}"
    return found[0]


def total(rows, key, **wanted):
    """The sum of one key over the rows that have the wanted values."""
    return sum(row[key] for row in select(rows, **wanted))
