"""Results as Markdown."""

from typing import Iterable, Mapping, Sequence

from .measure import Cost
from .rows import Result


def _table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _cost_cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.2f}", f"{cost.cpu:.2f}", f"{cost.memory / 1e6:,.0f}"]


def details(results: Mapping[str, Result]) -> str:
    return _table(
        ["Row", "Work", "Ratio", "Wall s", "CPU s", "MB", "Peer wall s", "Peer CPU s", "Peer MB"],
        (
            [name, pair.work, f"{pair.speedup:.2f}"]
            + _cost_cells(pair.ours)
            + _cost_cells(pair.theirs)
            for name, result in results.items()
            for pair in result.pairs
        ),
    )


def targets(results: Mapping[str, Result]) -> str:
    return _table(
        ["Bandsaw", "Against", "Measured", "Target", "Met"],
        (
            [row.subject, row.against, row.measured, row.target, "yes" if row.met else "no"]
            for row in results.values()
        ),
    )
