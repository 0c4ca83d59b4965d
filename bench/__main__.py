"""The benchmark's command line. Progress goes to standard error, and tables to standard output."""

import argparse
import os
import sys
from pathlib import Path

from . import tables, workloads
from .measure import Failure
from .rows import ROWS, Plan
from .runner import Runner

_BUILD = Path(__file__).resolve().parents[1] / "build"
_WORKLOADS = {workload.__name__: workload for workload in workloads.MAIN + workloads.FURTHER}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Times Bandsaw against Valgrind's tools, on two cores.",
        epilog=f"Rows: {', '.join(ROWS)}. Workloads: {', '.join(_WORKLOADS)}; the last "
        f"{len(workloads.FURTHER)} have no part in the targets and run only when named.",
    )
    add = parser.add_argument
    for option, names in (("--row", list(ROWS)), ("--workload", list(_WORKLOADS))):
        add(option, action="extend", nargs="+", choices=names, metavar="NAME", help="only these")
    add("--repeats", type=int, default=3, metavar="N", help="runs for each median (default 3)")
    add("--scale", type=float, default=1, metavar="X", help="multiply the inputs' sizes by X")
    add("--reuse-peers", action="store_true", help="take the peers' costs from earlier runs")
    add("--bandsaw", type=Path, default=_BUILD / "bandsaw", metavar="FILE", help="what to measure")
    add("--folder", type=Path, default=_BUILD / "bench", help="where inputs and profiles go")
    arguments = parser.parse_args()
    if arguments.repeats < 1 or not arguments.scale > 0:
        parser.error("--repeats and --scale must be positive")
    return arguments


def main() -> int:
    arguments = _parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ["LC_ALL"] = "C"
    runner = Runner(
        arguments.bandsaw.resolve(), arguments.folder, arguments.repeats, arguments.reuse_peers
    )
    chosen = [_WORKLOADS[name] for name in arguments.workload or ()]
    plan = Plan(runner, chosen or workloads.MAIN, arguments.scale)

    status = 0
    results = {}
    for name in arguments.row or ROWS:
        try:
            results[name] = ROWS[name].run(plan)
        except (Failure, OSError) as failure:
            print(f"Row {name}: {failure}", file=sys.stderr)
            status = 1
    print(tables.details(results), tables.targets(results), sep="\n\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
