"""Each byte read goes to its last writer. Every expected value follows from the program's text."""

import signal

import pytest
from harness import AARCH64, GCC, HOST, build, only, record, select, total

PAGE = 4096
MEGABYTE = 1 << 20
ZERO = "[zero page]"
SHARED = "[shared mapping]"


class Flows:
    """One recorded program of tests/programs/flow, with its lines known by their markers."""

    def __init__(self, name, toolchain, folders, flags=(), **options):
        self.program = build(f"flow/{name}.c", toolchain=toolchain, flags=flags)
        self.profile = record(self.program, folders.mktemp(name), **options)
        self.rows = self.profile.rows("flow")
        assert total(self.rows, "bytes") == self.profile.summary()["bytes_read"]
        source = self.program.sources[0]
        self._markers = {
            (str(source), number): text.split("@")[1].split()[0]
            for number, text in enumerate(source.read_text().split("\n"), 1)
            if "/* @" in text
        }

    def at(self, end, marker):
        """The rows whose writer or reader is the marked line."""
        line = {f"{end}_file": self.program.sources[0], f"{end}_line": self.program.line(marker)}
        return select(self.rows, **line)

    def _tally(self, rows, end):
        tally = {}
        for row in rows:
            place = row[f"{end}_file"], row[f"{end}_line"]
            name = self._markers.get(place, place) if place[0] else row[f"{end}_function"]
            tally[name] = tally.get(name, 0) + row["bytes"]
        return tally

    def writers(self, marker):
        """{writer: bytes} for all that the marked line reads."""
        return self._tally(self.at("reader", marker), "writer")

    def readers(self, marker):
        """{reader: bytes} for all that is read of what the marked line writes."""
        return self._tally(self.at("writer", marker), "reader")


def cases(table):
    return pytest.mark.parametrize("line, expected", table.items(), ids=table.keys())


@pytest.fixture(scope="module")
def overlaps(machine, tmp_path_factory):
    # Without the flag, AArch64's atomics would be calls that read a global.
    flags = ["-mno-outline-atomics"] if machine.machine == "aarch64" else []
    return Flows("bytes", machine, tmp_path_factory, flags)


@cases({
    "partial": {"word": 6, "half": 1, "byte": 1},
    "narrow": {"half": 1},
    "healed": {"again": 8},
    "interleaved": {"even": PAGE, "odd": PAGE},
    "sliding": {"island": 4 * 8, "ground": 64 * 8 - 4 * 8},
    "below": {"across": 20 * 3, ZERO: 20 * 5},
    "above": {"across": 20 * 5, ZERO: 20 * 3},
    "astride": {"across": 20 * 4},
    "unused": {"wanted": 3 * 4},
    "add": {"initial": 4, "add": 99 * 4},
    "exchange": {"add": 4},
    "final": {"exchange": 4},
})
def test_overlapping_accesses(overlaps, line, expected):
    assert overlaps.writers(line) == expected


@pytest.fixture(scope="module")
def x86_64(tmp_path_factory):
    return Flows("x86_64", GCC, tmp_path_factory)


@pytest.mark.x86_64
@cases({
    "fused": {ZERO: 4, "vector": 27, "speck": 1},
    "masked-load": {"backdrop": 3 * 4},
    "after-lanes": {"masked-store": 3 * 4, "backdrop": 5 * 4},
    "masked-bytes": {},
    "after-bytes": {"masked-bytes": 8, "backdrop": 8},
    "gather": {"masked-store": 2 * 4, "backdrop": 4},
    "clear": {"old": 4},
    "swap": {"clear": 4},
    "new": {"swap": 4},
    "no-access": {},
    "movs-none": {},
    "movs-one": {"stos": 1},
    "movs-page": {"stos": PAGE},
    "cmps": {"stos": 9, "difference": 1, "movs-page": 10},
    "movs-overlap": {"stos": 1, "movs-overlap": 7},
    "saved": {"fxsave": 16 * 16, "tail": 96},
})
def test_x86_64_instructions(x86_64, line, expected):
    assert x86_64.writers(line) == expected


@pytest.fixture(scope="module")
def aarch64(tmp_path_factory):
    return Flows("aarch64", AARCH64, tmp_path_factory, ["-march=armv8.1-a", "-static"])


@cases({
    "wide": {"pair": 24, "structure": 24, ZERO: 16},
    "half-dead": {"pair": 8, "structure": 8},
    "failed-exclusive": {"old": 8},
    "failed-swap": {"old": 8},
    "swap": {"old": 8},
    "exclusive": {"swap": 8},
    "add": {"exclusive": 8},
    "new": {"add": 8},
})
def test_aarch64_instructions(aarch64, line, expected):
    assert aarch64.writers(line) == expected


@pytest.fixture(scope="module")
def syscalls(machine, tmp_path_factory):
    return Flows("syscalls", machine, tmp_path_factory)


@cases({
    "short-read": {"read": 100, "before-read": 900},
    "failed-read": {"before-read": 1000},
    "short-readv": {"readv": 100, "before-read": 200},
    "short-recv": {"recv": 100, "before-receive": 900},
    "truncated-recv": {"recv-truncating": 30, "before-receive": 970},
    "short-recvmsg": {"recvmsg": 100, "before-receive": 900},
    "end-of-file": {"pread": 50, "before-pread": 950},
    "short-readlink": {"readlink": 7, "before-readlink": 993},
    "random": {"getrandom": 24},
    "descriptors": {"pipe": 8},
    "polled": {"poll": 2, "before-poll": 6},
    "one-event": {"epoll": 4, "before-epoll": 12},
    "selected": {"select": 8, "before-select": 120},
    "short-vmsplice": {"vmsplice": 100, "before-vmsplice": 900},
    "option-length": {"getsockopt": 4},
    "past-affinity": {"before-affinity": 48},
    "restarted-read": {"read-restarting": 100, "before-restart": 900},
})
def test_what_the_kernel_writes(syscalls, line, expected):
    assert syscalls.writers(line) == expected


@cases({
    "for-write": {"write": 65536},
    "for-full-pipe": {},
    "for-msync": {},
    "for-writev": {"writev": 65536},
    "for-pwrite": {"pwrite": 200},
    "for-select": {"select": 8},
    "for-getsockopt": {"getsockopt": 4},
    "for-wake": {},
    "path": {"unlink": len("link") + 1},
})
def test_what_the_kernel_reads(syscalls, line, expected):
    assert syscalls.readers(line) == expected


def test_a_transfer_is_via_its_call(syscalls):
    assert only(syscalls.at("writer", "for-write"))["reader_via"] == "write"
    assert only(syscalls.at("reader", "random"))["writer_via"] == "getrandom"


@pytest.fixture(scope="module")
def signals(machine, tmp_path_factory):
    return Flows("signals", machine, tmp_path_factory, arguments=["die"], status=-signal.SIGSEGV)


@cases({
    "eleven": {"ten-stores": 40, "faulting-store": 4},
    "ten-loads": {"loaded": 40},
    "faulting-load": {"loaded": 4},
    "abandoned": {"completed": 4, "kept": 4},
    "in-handler": {"for-handler": 8},
    "after-handler": {"from-handler": 4, "for-handler": 4},
    "last-load": {"last-store": 8},
    "fatal": {},
})
def test_faults_and_handlers(signals, line, expected):
    assert signals.writers(line) == expected


def test_the_kernel_writes_a_signal_frame(signals):
    (writer, size), = signals.writers("frame").items()
    assert size == 4 and writer not in ("paint", ZERO)


@pytest.mark.x86_64
@pytest.mark.parametrize("machine", [GCC], ids=[HOST], indirect=True)
@cases({
    "faulting-add": {"operand": 4},
    "faulting-rep": {"operand": 100},
    "copied": {"faulting-rep": 100},
})
def test_an_instruction_that_faults_half_way_counts_once(signals, line, expected):
    assert signals.writers(line) == expected


@pytest.fixture(scope="module")
def mappings(machine, tmp_path_factory):
    return Flows("mappings", machine, tmp_path_factory, arguments=["argument"])


@cases({
    "data": {"[mappings]": 100},
    "bss": {ZERO: 100},
    "argument": {"[arguments and environment]": 9},
    "untouched": {ZERO: 100},
    "hole": {"anonymous": 2 * PAGE, ZERO: PAGE},
    "replaced": {ZERO: PAGE},
    "discarded": {ZERO: PAGE, "anonymous": PAGE},
    "undisturbed": {"anonymous": PAGE},
    "moved": {"moving": 2 * PAGE, ZERO: PAGE},
    "vacated": {ZERO: PAGE},
    "regrown": {"moving": PAGE, ZERO: PAGE},
    "break": {"heap": PAGE, ZERO: PAGE},
    "file": {"patch": 10, "[mapped.bin]": 90},
    "reverted": {"[mapped.bin]": 100},
    "shared-file": {SHARED: 100},
    "shared-memory": {SHARED: 100},
})
def test_mappings(mappings, line, expected):
    assert mappings.writers(line) == expected


@pytest.fixture(scope="module")
def threads(machine, tmp_path_factory):
    return Flows("threads", machine, tmp_path_factory, ["-pthread"])


@cases({
    "take": {"deal": (1 + 2 + 3 + 4) * 100_000},
    "collect": {"give": 4 * 100_000},
    "late": {"give": 100_000},
})
def test_threads(threads, line, expected):
    assert threads.writers(line) == expected


def test_threads_are_numbered_by_creation_and_never_reused(threads):
    """Shares are whole units; what the thread library itself passes around is far less than one."""
    units = {
        (row["writer_thread"], row["reader_thread"]): row["bytes"] // 100_000
        for row in threads.profile.rows("flow", "--by", "thread", "--ignore", "spin_until")
        if row["writer_thread"] not in (None, row["reader_thread"]) and row["bytes"] >= 100_000
    }
    dealt = {(1, worker): worker - 1 for worker in range(2, 6)}
    collected = {(worker, 1): 1 for worker in range(2, 6)}
    assert units == {**dealt, **collected, (2, 6): 1}


@pytest.fixture(scope="module")
def fork(machine, tmp_path_factory):
    return Flows("fork", machine, tmp_path_factory)


@cases({
    "before-fork": {"inheritance": 8},
    "in-child": {"inheritance": MEGABYTE},
    "in-grandchild": {"by-child": 1000, "inheritance": 2000},
    "wiped": {"secret": 2 * PAGE, ZERO: PAGE},
    "not-wiped": {"secret": 3 * PAGE},
    "in-parent": {"by-parent": 100, "inheritance": 2900},
})
def test_fork(fork, line, expected):
    assert fork.writers(line) == expected
