"""Bandsaw's accesses equal, one by one, those of oracles that share no code with Valgrind."""

import re
from collections import defaultdict

import pytest
import random_aarch64
from harness import AARCH64, GCC, PROGRAMS, ROOT, bandsaw, build, run

ORACLES = ROOT / "tests" / "oracles"
FREESTANDING = ["-static", "-nostdlib", "-no-pie"]


def families(source):
    return re.findall(r"^family (\w+)", (PROGRAMS / source).read_text(), re.MULTILINE)


def parse_lackey(text):
    """[(address, length, accesses)], with a modify split into its read and its write."""
    instructions = []
    for line in text.splitlines():
        kind, address, size = re.fullmatch(r"(I | [LSM]) ([0-9a-f]+),(\d+)", line).groups()
        if kind == "I ":
            instructions.append((int(address, 16), int(size), []))
        else:
            halves = "LS" if kind == " M" else kind.strip()
            instructions[-1][2].extend(f"{half} {address},{size}" for half in halves)
    return instructions


def by_family(program, binutils, trace):
    """A trace as readable lines, in execution order, under the name of each family."""
    listing = run(f"{binutils}objdump", "-d", "--no-show-raw-insn", program).stdout
    described = {}
    family = "start"
    for line in listing.splitlines():
        if label := re.search(r"<family_(\w+)>:$", line):
            family = label[1]
        elif code := re.match(r" *([0-9a-f]+):\t(.*)", line):
            described[int(code[1], 16)] = family, " ".join(code[2].split())
    lines = defaultdict(list)
    for address, length, accesses in parse_lackey(trace):
        family, text = described[address]
        # The architecture does not order the operands of one instruction.
        lines[family].append(f"{address:x},{length} {text}: {'; '.join(sorted(accesses))}")
    return lines


def both_traces(program, binutils, oracle, folder):
    bandsaw("trace", "--format", "lackey", "-o", "trace", "--", program, cwd=folder)
    traces = (folder / "trace").read_text(), run(*oracle, program).stdout
    return [by_family(program, binutils, trace) for trace in traces]


@pytest.fixture(scope="module")
def x86_64(tmp_path_factory):
    program = build("oracle/x86_64.S", toolchain=GCC, flags=FREESTANDING)
    stepper = build(ORACLES / "step_x86_64.c", flags=["-lZydis"])
    return both_traces(program, "", [stepper], tmp_path_factory.mktemp("x86_64"))


def traces_with_qemu(program, folder):
    plugin = build(ORACLES / "qemu_plugin_aarch64.c", flags=["-shared", "-fPIC"])
    return both_traces(program, "aarch64-linux-gnu-", ["qemu-aarch64", "-plugin", plugin], folder)


@pytest.fixture(scope="module")
def aarch64(tmp_path_factory):
    program = build("oracle/aarch64.S", toolchain=AARCH64, flags=FREESTANDING)
    return traces_with_qemu(program, tmp_path_factory.mktemp("aarch64"))


@pytest.mark.x86_64
@pytest.mark.parametrize("family", families("oracle/x86_64.S"))
def test_x86_64_equals_native_single_stepping(x86_64, family):
    ours, expected = x86_64
    assert expected[family]
    assert ours[family] == expected[family]


@pytest.mark.parametrize("family", families("oracle/aarch64.S"))
def test_aarch64_equals_qemu(aarch64, family):
    ours, expected = aarch64
    assert expected[family]
    assert ours[family] == expected[family]


def test_random_aarch64_loads_and_stores_equal_qemu(tmp_path):
    (tmp_path / "random.S").write_text(random_aarch64.program(seed=1, repeats=6))
    run(AARCH64.cc, *FREESTANDING, "random.S", "-o", "random", cwd=tmp_path)
    ours, expected = traces_with_qemu(tmp_path / "random", tmp_path)
    for family in random_aarch64.FAMILIES:
        assert expected[family]
        assert [pair for pair in zip(ours[family], expected[family]) if pair[0] != pair[1]] == []
        assert len(ours[family]) == len(expected[family])
