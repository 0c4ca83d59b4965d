"""Counts on zlib's example programs at -O0, against gcov's and Callgrind's."""

import gzip
import json
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import AARCH64, GCC, Profile, build, record, run, select

EXAMPLES = Path("/usr/share/doc/zlib1g-dev/examples")
TEXT = EXAMPLES / "zlib_how.html"

# The source, its toolchain and its arguments. Only enough.c does without the library.
CASES = {
    "enough": ("enough.c", GCC, ["30", "6", "9"]),
    "enough-aarch64": ("enough.c", AARCH64, ["20", "6", "9"]),
    "example": ("example.c", GCC, []),
    "gun": ("gun.c", GCC, ["-t", "text.gz"]),
    "gzjoin": ("gzjoin.c", GCC, ["text.gz", "text.gz"]),
    "minigzip": ("minigzip.c", GCC, ["-c", "-9", TEXT]),
}


@dataclass
class Case:
    source: Path
    profile: Profile
    gcov: dict
    command: list
    folder: Path


def measure_with_gcov(source, toolchain, libraries, arguments, folder):
    compiler = [toolchain.cc, "-O0", "--coverage"]
    run(*compiler, "-c", source, "-o", "covered.o", cwd=folder)
    run(*compiler, "covered.o", *libraries, "-o", "covered", cwd=folder)
    run(*toolchain.emulator, "./covered", *arguments, cwd=folder, text=False)
    gcov = toolchain.cc.replace("gcc", "gcov")
    report = json.loads(run(gcov, "--json-format", "--stdout", "covered.o", cwd=folder).stdout)
    return next(file for file in report["files"] if file["file"] == str(source))


@pytest.fixture(scope="module", params=CASES.values(), ids=CASES.keys())
def case(request, tmp_path_factory):
    name, toolchain, arguments = request.param
    source, folder = EXAMPLES / name, tmp_path_factory.mktemp("zlib")
    (folder / "text.gz").write_bytes(gzip.compress(TEXT.read_bytes()))
    libraries = [] if name == "enough.c" else ["-lz"]
    program = build(source, toolchain=toolchain.using("-O0"), flags=libraries)
    profile = record(program, folder, "--analyses", "counts", arguments=arguments, text=False)
    gcov = measure_with_gcov(source, toolchain, libraries, arguments, folder)
    return Case(source, profile, gcov, [program, *arguments], folder)


def whole_statement_lines(source):
    """The numbers of the lines that begin and end between statements, or after a statement's head
    such as `if (x)`, and hold more than braces, labels and `va_end`, which are no code."""

    def blank(match):
        return "\n" * match[0].count("\n")

    comments_and_literals = r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\])*"|'(\\.|[^'\\])*'"""
    text = re.sub(comments_and_literals, blank, source.read_text(), flags=re.S)
    text = re.sub(r"^[ \t]*#(\\\n|[^\n])*", blank, text, flags=re.M)
    whole, depth, is_between = set(), 0, True
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line:
            continue
        began_between = is_between
        depth += line.count("(") - line.count(")")
        is_head = re.match(r"(} *)?(else|if|for|while|switch|do)\b", line)
        is_label = re.fullmatch(r"(case .*|\w+):", line)
        is_between = depth == 0 and bool(line[-1] in ";{}" or is_head or is_label)
        is_bare = is_label or re.fullmatch(r"({|}|else|do|va_end\(\w+\);|\s)*", line)
        if began_between and is_between and not is_bare:
            whole.add(number)
    return whole


def test_executions_equal_gcov(case):
    whole = whole_statement_lines(case.source)
    expected = {
        line["line_number"]: line["count"]
        for line in case.gcov["lines"]
        if line["line_number"] in whole
    }
    rows = select(case.profile.rows("lines"), file=case.source)
    found = {row["line"]: row["executions"] for row in rows}
    assert len(expected) > 0.75 * len(case.gcov["lines"])
    assert {line: found.get(line) for line in expected} == expected


def test_calls_equal_gcov(case):
    rows = select(case.profile.rows("calls"), file=case.source)
    expected = {entry["name"]: entry["execution_count"] for entry in case.gcov["functions"]}
    assert {row["function"]: row["calls"] for row in rows if row["calls"]} == +Counter(expected)


def test_arcs_equal_callgrind(case):
    if case.command[0].toolchain.emulator:
        pytest.skip("Callgrind runs only the host's programs")
    options = ["--callgrind-out-file=out", "--compress-strings=no", "--separate-recs=1"]
    run("valgrind", "--tool=callgrind", *options, *case.command, cwd=case.folder, text=False)
    own = {function["name"] for function in case.gcov["functions"]}
    expected, names = Counter(), {}
    for line in (case.folder / "out").read_text().split("\n"):
        key, _, value = line.partition("=")
        names[key] = value
        if key == "calls" and {names["fn"], names["cfn"]} <= own:
            expected[names["fn"], names["cfn"]] += int(value.split()[0])

    found = Counter()
    for arc in select(case.profile.rows("calls", "--by", "arc"), file=case.source):
        if arc["callee"] in own:
            found[arc["caller"], arc["callee"]] += arc["calls"]
    assert found and found == expected
