"""The ways of running a workload: natively, under a Valgrind tool, or under Bandsaw."""

from dataclasses import dataclass

from .measure import PIPE

BANDSAW = "{bandsaw}"
"""In a command, stands for the executable that is measured."""

_CACHES = ("--cache-sim=yes", "--I1=32768,8,64", "--D1=32768,8,64", "--LL=8388608,16,64")


@dataclass(frozen=True)
class Tool:
    name: str
    command: tuple[str, ...]
    """What goes before the workload's command."""
    reads: "Tool | None" = None
    """Set for a command that runs alone, on the profile that this other tool has saved."""

    @property
    def is_peer(self) -> bool:
        return BANDSAW not in self.command


def _valgrind(name: str, tool: str, *options: str) -> Tool:
    return Tool(name, ("valgrind", "--command-line-only=yes", "-q", f"--tool={tool}", *options))


NATIVE = Tool("native", ())
NONE = _valgrind("`--tool=none`", "none")
CACHEGRIND = _valgrind("Cachegrind", "cachegrind", "--cachegrind-out-file=cachegrind.out", *_CACHES)
CALLGRIND = _valgrind("Callgrind", "callgrind", "--callgrind-out-file=callgrind.out")
CALLGRIND_CACHES = _valgrind(
    "Callgrind with caches", "callgrind", "--callgrind-out-file=callgrind-caches.out", *_CACHES
)
DHAT = _valgrind("DHAT", "dhat", "--dhat-out-file=dhat.out")
LACKEY = _valgrind("Lackey", "lackey", "--trace-mem=yes", "--basic-counts=no", f"--log-fd={PIPE}")
CALLGRIND_ANNOTATE = Tool(
    "`callgrind_annotate`", ("callgrind_annotate", "callgrind.out"), reads=CALLGRIND
)


def record(options: str, output: str = "bandsaw.data") -> Tool:
    name = f"`{options}`" if options else "default analyses"
    return Tool(name, (BANDSAW, "record", "-o", output, *options.split(), "--"))


def _reader(arguments: str) -> Tool:
    name = arguments.split(" -i")[0].removesuffix(" all.data all.data")
    return Tool(f"`{name}`", (BANDSAW, *arguments.split()), reads=RECORD_ALL)


RECORD_ALL = record("--analyses all", output="all.data")
TRACE = Tool(
    "`trace --format lackey`",
    (BANDSAW, "trace", "--format", "lackey", "-o", f"/dev/fd/{PIPE}", "--"),
)

_VIEWS = "summary flow lines calls data align cache copies dead".split()
# cc1 has no source lines, without which lcov has nothing to hold.
_FORMATS = "callgrind cachegrind cachegrind-data dot".split()
READERS = [
    *(_reader(f"report {view} -i all.data") for view in _VIEWS),
    *(_reader(f"export --format {name} -i all.data -o exported") for name in _FORMATS),
    _reader("report flow --format json -i all.data"),
    _reader("report lines --format csv -i all.data"),
    *(_reader(f"diff {view} all.data all.data") for view in _VIEWS),
]
PAGE = _reader("view --no-open -i all.data -o page.html")
