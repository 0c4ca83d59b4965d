"""Runs one command and measures all the processes that it starts."""

import ctypes
import os
import re
import resource
import statistics
import subprocess
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

PIPE = "{pipe}"
"""In a command, stands for the descriptor of a pipe whose other end is read and thrown away."""

_PR_SET_CHILD_SUBREAPER = 36
_SAMPLE_SECONDS = 0.05


class Failure(Exception):
    """A command failed, or changed a workload's output."""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    memory: float
    """The sum of each process's peak resident bytes. Pages that two share count twice."""

    def __add__(self, later: "Cost") -> "Cost":
        return Cost(self.wall + later.wall, self.cpu + later.cpu, max(self.memory, later.memory))


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.memory for cost in costs),
    )


def _descendants(pid: int) -> Iterator[int]:
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            yield child
            yield from _descendants(child)


def _sample_peaks(peaks: dict[int, int], finished: threading.Event) -> None:
    while not finished.wait(_SAMPLE_SECONDS):
        try:
            for pid in _descendants(os.getpid()):
                if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    peaks[pid] = int(found[1]) * 1024
        except OSError:
            pass  # A process ended meanwhile; the next sample sees the others.


def _reap_all() -> tuple[list[int], list[resource.struct_rusage]]:
    statuses, usages = [], []
    try:
        while True:
            _, status, usage = os.wait4(-1, 0)
            statuses.append(os.waitstatus_to_exitcode(status))
            usages.append(usage)
    except ChildProcessError:
        return statuses, usages


def measure(command: Sequence[str], folder: Path) -> tuple[Cost, bytes]:
    """Returns the cost, up to the end of the last process, and the standard output."""
    # Orphans must become our children, or their time and memory would be missed.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    peaks: dict[int, int] = {}
    finished = threading.Event()
    sampler = threading.Thread(target=_sample_peaks, args=(peaks, finished), daemon=True)
    sampler.start()

    processes = []  # Held until they are reaped, as subprocess would reap them itself.
    descriptors = []
    with ExitStack() as files:
        stdout, stderr = (files.enter_context(open(folder / name, "wb")) for name in ("out", "err"))
        if any(PIPE in word for word in command):
            reader, writer = os.pipe()
            files.callback(os.close, reader)
            files.callback(os.close, writer)
            processes.append(subprocess.Popen(["cat"], stdin=reader, stdout=subprocess.DEVNULL))
            command = [word.replace(PIPE, str(writer)) for word in command]
            descriptors.append(writer)
        start = time.perf_counter()
        processes.append(
            subprocess.Popen(
                # A direct child's peak would start from this process's own.
                ["time", "--format=%M", "--output=peak", *command],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                pass_fds=descriptors,
            )
        )
    statuses, usages = _reap_all()
    wall = time.perf_counter() - start
    finished.set()
    sampler.join()
    if any(statuses):
        message = (folder / "err").read_text(errors="replace")
        raise Failure(f"{' '.join(command)} failed:\n{message}")

    # The kernel knows the largest peak exactly, growth after the last sample included.
    largest = int((folder / "peak").read_text()) * 1024
    memory = largest + sum(sorted(peaks.values())[:-1])
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    return Cost(wall, cpu, memory), (folder / "out").read_bytes()
