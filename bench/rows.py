"""What is compared with what, and the target of each comparison."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Protocol, Sequence

from . import tools, workloads
from .measure import Cost
from .runner import Runner
from .tools import Tool
from .workloads import Workload


@dataclass(frozen=True)
class Pair:
    """Bandsaw and its peer on one piece of work."""

    work: str
    ours: Cost
    theirs: Cost

    @property
    def speedup(self) -> float:
        return self.theirs.wall / self.ours.wall


@dataclass(frozen=True)
class Result:
    subject: str
    against: str
    target: str
    measured: str
    met: bool
    pairs: Sequence[Pair] = ()


@dataclass(frozen=True)
class Plan:
    runner: Runner
    workloads: Sequence[Workload]
    scale: float


class Row(Protocol):
    def run(self, plan: Plan) -> Result:
        ...


@dataclass(frozen=True)
class Speed:
    """Wall time against the sum of the peers', by geometric mean over the workloads."""

    tool: Tool
    peers: Sequence[Tool]
    speedup: float
    scale: float = 1
    own_workloads: Sequence[Workload] = ()

    def pairs(self, plan: Plan) -> list[Pair]:
        pairs = []
        for workload in self.own_workloads or plan.workloads:
            ours, first, *later = plan.runner.costs(
                (self.tool, *self.peers), workload, plan.scale * self.scale
            )
            pairs.append(Pair(workload.__name__, ours, sum(later, first)))
        return pairs

    def run(self, plan: Plan) -> Result:
        pairs = self.pairs(plan)
        speedup = geometric_mean(pair.speedup for pair in pairs)
        if self.speedup < 1:
            target, measured = f"{1 / self.speedup:g}x its time", f"{1 / speedup:.2f}x its time"
        else:
            target, measured = f"{self.speedup:g}x as fast", f"{speedup:.2f}x as fast"
        subject = ", on ".join([self.tool.name, *(work.__name__ for work in self.own_workloads)])
        against = ", then ".join(peer.name for peer in self.peers)
        return Result(subject, against, target, measured, speedup >= self.speedup, pairs)


@dataclass(frozen=True)
class NeverSlower:
    """The worst single pair of some other rows."""

    rows: Sequence[Speed]

    def run(self, plan: Plan) -> Result:
        speedup, name, work = min(
            (pair.speedup, row.tool.name, pair.work)
            for row in self.rows
            for pair in row.pairs(plan)
        )
        measured = f"{speedup:.2f}x as fast ({name}, {work})"
        return Result("worst single analysis", "its peer", "1x as fast", measured, speedup >= 1)


@dataclass(frozen=True)
class Reading:
    """The slowest command that reads the profile of cc1."""

    speedup: float

    def run(self, plan: Plan) -> Result:
        peer = tools.CALLGRIND_ANNOTATE
        theirs, *ours = plan.runner.costs((peer, *tools.READERS), workloads.cc1, plan.scale)
        pairs = [Pair(tool.name, cost, theirs) for tool, cost in zip(tools.READERS, ours)]
        worst = min(pairs, key=lambda pair: pair.speedup)
        return Result(
            "slowest report, export or diff, on cc1",
            peer.name,
            f"{self.speedup:g}x as fast",
            f"{worst.speedup:.2f}x as fast ({worst.work})",
            worst.speedup >= self.speedup,
            pairs,
        )


@dataclass(frozen=True)
class Page:
    """Writing the viewer's page for the profile of cc1, which has no peer."""

    seconds: float

    def run(self, plan: Plan) -> Result:
        wall = plan.runner.costs([tools.PAGE], workloads.cc1, plan.scale)[0].wall
        target = f"under {self.seconds:g} s"
        return Result("`view`, on cc1", "", target, f"{wall:.1f} s", wall < self.seconds)


@dataclass(frozen=True)
class Memory:
    """Peak memory beyond the program's own, as a multiple of it."""

    subject: str
    workload: Workload
    factor: float
    allowance: float = 200e6

    def run(self, plan: Plan) -> Result:
        ours, native = plan.runner.costs((_DEFAULT, tools.NATIVE), self.workload, plan.scale)
        extra = ours.memory - native.memory
        return Result(
            f"extra memory, {self.subject}",
            "the program's own",
            f"{self.factor:g}x plus {self.allowance / 1e6:g} MB",
            f"{extra / native.memory:.2f}x ({extra / 1e6:,.0f} MB)",
            extra <= self.factor * native.memory + self.allowance,
            [Pair(self.workload.__name__, ours, native)],
        )


@dataclass(frozen=True)
class LiveBlocks:
    """The same allocations and nearly the same accesses, with many blocks live and with few."""

    tool: Tool
    slowdown: float

    def run(self, plan: Plan) -> Result:
        many, few = (
            plan.runner.costs([self.tool], workload, plan.scale)[0]
            for workload in (workloads.many_blocks, workloads.few_blocks)
        )
        pair = Pair("many_blocks", many, few)
        return Result(
            f"{self.tool.name}, 10 million live blocks",
            "itself with 10,000",
            f"{self.slowdown:g}x its time",
            f"{1 / pair.speedup:.2f}x its time",
            1 / pair.speedup <= self.slowdown,
            [pair],
        )


_DEFAULT = tools.record("")
_SINGLE = {
    "flow": Speed(tools.record("--analyses flow"), [tools.CACHEGRIND], 3),
    "flow-own-all": Speed(tools.record("--analyses flow --own all"), [tools.CACHEGRIND], 3),
    "counts": Speed(tools.record("--analyses counts"), [tools.CALLGRIND], 3),
    "data": Speed(tools.record("--analyses data"), [tools.DHAT], 2),
    "cache": Speed(tools.record("--analyses cache"), [tools.CACHEGRIND], 2),
}
ROWS: dict[str, Row] = {
    **_SINGLE,
    "align": Speed(tools.record("--analyses align"), [tools.NONE], 1 / 1.7),
    "transfer": Speed(tools.record("--analyses flow,transfer"), [tools.CACHEGRIND], 1),
    "default": Speed(_DEFAULT, [tools.CALLGRIND], 2),
    "all": Speed(tools.RECORD_ALL, [tools.CALLGRIND_CACHES, tools.DHAT], 4),
    # Lackey would take hours on the whole inputs.
    "trace": Speed(tools.TRACE, [tools.LACKEY], 50, scale=0.01),
    "never-slower": NeverSlower(list(_SINGLE.values())),
    "live-blocks": LiveBlocks(_SINGLE["data"].tool, 1.5),
    "start-up": Speed(_DEFAULT, [tools.CACHEGRIND], 1, own_workloads=[workloads.true]),
    "reports": Reading(5),
    "page": Page(3),
    "memory-words": Memory("whole words", workloads.words, 2),
    "memory-bytes": Memory("alternating writers", workloads.interleaved, 6),
}
