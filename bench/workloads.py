"""The programs that are profiled.

Each function writes its inputs into a folder and returns the command to run there. The work is
roughly proportional to `scale`, and at 1 takes 0.1 to 1 s natively.
"""

import random
import string
import subprocess
from pathlib import Path
from typing import Callable

Workload = Callable[[Path, float], list[str]]

_PROGRAMS = Path(__file__).resolve().parent / "programs"


def _compile(source: str, folder: Path) -> str:
    compiler = "g++" if source.endswith(".cc") else "gcc"
    name = Path(source).stem
    subprocess.run([compiler, "-g", "-O2", _PROGRAMS / source, "-o", folder / name], check=True)
    return f"./{name}"


def _times(count: int, scale: float) -> str:
    return str(max(1, round(count * scale)))


def bzip2(folder: Path, scale: float) -> list[str]:
    """Byte accesses: compresses 6 MB of C headers."""
    size = int(_times(6_000_000, scale))
    # The kernel's headers come first, as they vary least with what is installed.
    headers = sorted(Path("/usr/include").rglob("*.h"), key=lambda h: (h.parts[3] != "linux", h))
    text = bytearray()
    for header in filter(Path.is_file, headers):
        if len(text) < size:
            text += header.read_bytes()
    (folder / "headers.txt").write_bytes(text[:size])
    return ["bzip2", "-c", "headers.txt"]


def sqlite3(folder: Path, scale: float) -> list[str]:
    """Calls and copies: builds, indexes and joins 150,000 rows."""
    script = (_PROGRAMS / "join.sql").read_text().replace("$ROWS", _times(150_000, scale))
    (folder / "join.sql").write_text(script)
    return ["sqlite3", "-batch", "-init", "/dev/null", ":memory:", ".read join.sql"]


def lua(folder: Path, scale: float) -> list[str]:
    """Allocation: builds and walks binary trees."""
    return ["lua5.4", str(_PROGRAMS / "trees.lua"), _times(1_500_000, scale)]


def stencil(folder: Path, scale: float) -> list[str]:
    """Cache misses: a five-point stencil over two 8 MB arrays."""
    return [_compile("stencil.c", folder), _times(130, scale)]


def cc1(folder: Path, scale: float) -> list[str]:
    """Much code, run briefly: GCC's compiler proper at -O2."""
    head, body = (_PROGRAMS / "compiled.c.in").read_text().split("/* repeated */")
    numbers = random.Random(1)
    copies = [
        string.Template(body).substitute(n=n, a=numbers.randint(3, 40), b=numbers.randint(41, 999))
        for n in range(int(_times(16, scale)))
    ]
    (folder / "compiled.c").write_text(head + "".join(copies))
    path = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return [path, "-quiet", "-nostdinc", "-O2", "compiled.c", "-o", "-"]


def sort(folder: Path, scale: float) -> list[str]:
    """Threads, vector comparisons and system calls: GNU sort on 400,000 lines."""
    numbers = random.Random(1)
    with open(folder / "lines.txt", "w") as lines:
        for _ in range(int(_times(400_000, scale))):
            print(f"{numbers.getrandbits(12):x},{numbers.getrandbits(96):x}", file=lines)
    return ["sort", "--parallel=2", "--buffer-size=200M", "-t,", "-k1,1", "-k2", "lines.txt"]


def containers(folder: Path, scale: float) -> list[str]:
    """Inlined C++ templates and pointer chasing: an index of words."""
    return [_compile("containers.cc", folder), _times(500_000, scale)]


def true(folder: Path, scale: float) -> list[str]:
    """Nothing but start-up."""
    return ["/bin/true"]


def words(folder: Path, scale: float) -> list[str]:
    """Writes and reads 1 GB in whole words."""
    return [_compile("footprint.c", folder), "words", _times(1000, scale)]


def interleaved(folder: Path, scale: float) -> list[str]:
    """Writes 1 GB so that neighbouring bytes have different writers, and reads it."""
    return [_compile("footprint.c", folder), "bytes", _times(1000, scale)]


def many_blocks(folder: Path, scale: float) -> list[str]:
    """Allocates, reads and frees 10 million blocks, which are all live at once."""
    return [_compile("blocks.c", folder), _times(10_000_000, scale), _times(10_000_000, scale)]


def few_blocks(folder: Path, scale: float) -> list[str]:
    """The same, a thousandth at a time."""
    return [_compile("blocks.c", folder), _times(10_000_000, scale), _times(10_000, scale)]


MAIN: list[Workload] = [bzip2, sqlite3, lua, stencil, cc1]
FURTHER: list[Workload] = [sort, containers]
