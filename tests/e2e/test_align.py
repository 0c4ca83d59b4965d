"""`report align` on real programs, against arithmetic."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

import pytest

from harness import GCC, bandsaw, build, only, record, select, total

LAST_LINE_OF_PAGE = 4096 - 64


@dataclass(frozen=True)
class Access:
    line: int
    access: str
    size: int
    element: int
    address: int

    @property
    def alignment(self):
        return max(1 << power for power in range(13) if self.address % (1 << power) == 0)

    def crosses(self, boundary):
        return self.address // boundary != (self.address + self.size - 1) // boundary


def floor_power(number):
    return 1 << number.bit_length() - 1


def swept_accesses(source):
    """The lines that sweep, and every access that their comments promise."""
    lines, accesses = [], []
    for line, text in enumerate(source.read_text().split("\n"), 1):
        sweep = re.match(r"\s+SWEEP(?:_BY\((\d+))?.*/\*(.*)\*/", text)
        if not sweep:
            continue
        lines.append(line)
        for access, size, element in re.findall(r"(read|write) (\d+)/?(\d*)", sweep[2]):
            accesses += [
                Access(line, access, int(size), int(element or size), LAST_LINE_OF_PAGE + offset)
                for offset in range(0, 64, int(sweep[1] or 1))
            ]
    return lines, accesses


@pytest.fixture(scope="module")
def sweep(machine, tmp_path_factory):
    flags = ["-static"] + ["-march=armv8.4-a"] * (machine.machine == "aarch64")
    program = build(f"align/{machine.machine}.c", toolchain=machine, flags=flags)
    return program, record(program, tmp_path_factory.mktemp("sweep"), "--analyses", "align")


@pytest.mark.parametrize(
    "rule, required",
    [
        ("size", lambda access: floor_power(access.size)),
        ("element", lambda access: floor_power(access.element)),
        ("8", lambda access: min(floor_power(access.size), 8)),
        ("element,4", lambda access: min(floor_power(access.element), 4)),
    ],
)
def test_every_size_at_every_offset(sweep, rule, required):
    program, profile = sweep
    lines, accesses = swept_accesses(program.sources[0])
    assert len(lines) > 20
    expected, found = Counter(), Counter()
    for it in accesses:
        key = (it.line, it.access, it.size, it.alignment, it.alignment < required(it))
        expected[key, "count"] += 1
        expected[key, "line_splits"] += it.crosses(64)
        expected[key, "page_splits"] += it.crosses(4096)
    rows = profile.rows("align", "--by", "line", "--misaligned", rule)
    for row in select(rows, file=program.sources[0]):
        if row["line"] in lines:
            key = tuple(row[name] for name in ("line", "access", "size", "alignment", "misaligned"))
            for measure in ("count", "line_splits", "page_splits"):
                found[key, measure] += row[measure]
    assert dict(+found) == dict(+expected)


def test_every_grouping_adds_up_to_the_accesses_of_the_run(sweep):
    _, profile = sweep
    summary = profile.summary()
    for by in ("size", "line", "function"):
        rows = profile.rows("align", "--by", by)
        assert total(rows, "count", access="read") == summary["reads"]
        assert total(rows, "count", access="write") == summary["writes"]
    keys = [(row["access"], row["size"], row["alignment"]) for row in profile.rows("align")]
    assert len(keys) == len(set(keys))


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    program = build("align/packed.c", toolchain=GCC.using("-O1", "-fno-builtin"))
    return program, record(program, tmp_path_factory.mktemp("packed"), "--analyses", "align")


VALUE_ADDRESSES = [9 * index + 1 for index in range(6400)]
MISALIGNED = sum(address % 8 != 0 for address in VALUE_ADDRESSES)
LINE_SPLITS = sum(address % 64 > 56 for address in VALUE_ADDRESSES)
PAGE_SPLITS = sum(address % 4096 > 4088 for address in VALUE_ADDRESSES)


def test_text_lists_own_code_apart_from_the_runtime(packed):
    program, profile = packed
    own, runtime = profile.text("align").split("of the runtime")
    figures = rf"{MISALIGNED:,} +{LINE_SPLITS} +{PAGE_SPLITS} .*packed.c:{program.line('sum')}\b"
    assert re.search(figures, own)
    assert re.search("mem(cpy|move)|libc", runtime)
    assert not re.search("mem(cpy|move)|libc", own)


def test_grid_marks_the_misaligned_cells(packed):
    _, profile = packed
    text = profile.text("align", "--focus", "sum_values")
    assert re.search(r"^ *8 +3\.20k\* +1\.60k\* +800\* +40[01] .* 87\.5%$", text, re.MULTILINE)


def test_csv_has_the_rows_of_json(packed):
    _, profile = packed
    options = ("--by", "function", "--focus", "sum_values")
    rows = list(csv.DictReader(io.StringIO(profile.text("align", *options, "--format", "csv"))))
    assert sum(int(row["misaligned_count"]) for row in rows) == MISALIGNED
    assert list(rows[0]) == list(only(profile.rows("align", *options), alignment=1))


@pytest.mark.parametrize("rule", ["3", "0", "8192", "lane", "element,"])
def test_a_bad_rule_is_wrong_usage(packed, rule):
    result = bandsaw("report", "align", "-i", packed[1], f"--misaligned={rule}", status=2)
    assert "power of two" in result.stderr
