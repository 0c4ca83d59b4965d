"""Runs the tools that are compared in turn, so that a machine whose speed drifts favours none."""

import json
import sys
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Sequence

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
        self._costs: dict[tuple[tuple[Tool, ...], str], list[Cost]] = {}
        self._profiles: set[tuple[Tool, str]] = set()
        self._reuse_peers = reuse_peers
        self._peer_file = folder / "peers.json"
        self._peers: dict[str, list[float]] = (
            json.loads(self._peer_file.read_text()) if self._peer_file.exists() else {}
        )

    def costs(self, tools: Sequence[Tool], workload: Workload, scale: float) -> list[Cost]:
        """Each tool's median. Raises Failure unless every run prints what a native run does."""
        name = workload.__name__ + ("" if scale == 1 else f"-{scale:g}")
        key = (tuple(tools), name)
        if key not in self._costs:
            work = self._prepare(name, workload, scale)
            samples: dict[Tool, list[Cost]] = {tool: [] for tool in tools}
            for _ in range(self._repeats):
                for tool, costs in samples.items():
                    if not (costs and tool == LACKEY):
                        costs.append(self._sample(tool, work))
            self._costs[key] = [median(samples[tool]) for tool in tools]
        return self._costs[key]

    def _sample(self, tool: Tool, work: _Input) -> Cost:
        saved_as = f"{work.folder.name}: {' '.join(tool.command)}"
        if tool.is_peer and self._reuse_peers and saved_as in self._peers:
            return Cost(*self._peers[saved_as])
        if tool.reads and (tool.reads, work.folder.name) not in self._profiles:
            self._run(tool.reads, work)
        cost = self._run(tool, work)
        if tool.is_peer:
            self._peers[saved_as] = list(astuple(cost))
            self._peer_file.write_text(json.dumps(self._peers, indent=1))
        return cost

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
        cost, output = measure(command, work.folder)
        if not tool.reads and output != work.output:
            raise Failure(f"{' '.join(command)} changed the output")
        self._profiles.add((tool, work.folder.name))
        print(f"{work.folder.name:<18}{tool.name.strip('`'):<34}{cost.wall:.2f} s", file=sys.stderr)
        return cost
