"""Runs tools on workloads, each pair only as often as asked however many rows need it."""

import json
import sys
from dataclasses import astuple, dataclass
from pathlib import Path

from .measure import Cost, Failure, measure, median
from .tools import BANDSAW, LACKEY, Tool
from .workloads import Workload


@dataclass(frozen=True)
class _Input:
    folder: Path
    command: list[str]
    output: bytes


class Runner:
    def __init__(self, bandsaw: Path, folder: Path, repeats: int, reuse_peers: bool) -> None:
        self._bandsaw = bandsaw
        self._folder = folder
        self._repeats = repeats
        self._inputs: dict[str, _Input] = {}
        self._costs: dict[tuple[Tool, str], Cost] = {}
        self._reuse_peers = reuse_peers
        self._peer_file = folder / "peers.json"
        self._peers: dict[str, list[float]] = (
            json.loads(self._peer_file.read_text()) if self._peer_file.exists() else {}
        )

    def cost(self, tool: Tool, workload: Workload, scale: float) -> Cost:
        """The median cost. Raises Failure unless every run prints what a native run does."""
        name = workload.__name__ + ("" if scale == 1 else f"-{scale:g}")
        if (tool, name) not in self._costs:
            saved_as = f"{name}: {' '.join(tool.command)}"
            if tool.is_peer and self._reuse_peers and saved_as in self._peers:
                cost = Cost(*self._peers[saved_as])
            else:
                if tool.reads:
                    self.cost(tool.reads, workload, scale)
                cost = self._run(tool, self._prepare(name, workload, scale))
            if tool.is_peer:
                self._peers[saved_as] = list(astuple(cost))
                self._peer_file.write_text(json.dumps(self._peers, indent=1))
            self._costs[tool, name] = cost
        return self._costs[tool, name]

    def _prepare(self, name: str, workload: Workload, scale: float) -> _Input:
        if name not in self._inputs:
            folder = self._folder / name
            folder.mkdir(parents=True, exist_ok=True)
            command = workload(folder, scale)
            self._inputs[name] = _Input(folder, command, measure(command, folder)[1])
        return self._inputs[name]

    def _run(self, tool: Tool, work: _Input) -> Cost:
        command = [word.replace(BANDSAW, str(self._bandsaw)) for word in tool.command]
        if not tool.reads:
            command += work.command
        costs = []
        for _ in range(1 if tool == LACKEY else self._repeats):
            cost, output = measure(command, work.folder)
            if not tool.reads and output != work.output:
                raise Failure(f"{' '.join(command)} changed the output")
            costs.append(cost)
        times = " ".join(f"{cost.wall:.2f}" for cost in costs)
        print(f"{work.folder.name:<18}{tool.name.strip('`'):<34}{times} s", file=sys.stderr)
        return median(costs)
