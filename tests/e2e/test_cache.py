"""The cache analysis, against Cachegrind and against arithmetic."""

import re
from collections import Counter

import pytest

from cache_support import build_bare, valgrind
from harness import bandsaw, build, only, record, total

EVENTS = {
    "Ir": "instructions",
    "I1mr": "i1_misses",
    "ILmr": "ll_instruction_misses",
    "D1mr": "d1_read_misses",
    "DLmr": "ll_read_misses",
    "D1mw": "d1_write_misses",
    "DLmw": "ll_write_misses",
}
SMALL = ("--D1=4K,4,64", "--LL=64K,8,64")


def costs_by_line(path, source):
    """Reads a file in Cachegrind's format, as a count for each line and event of one source."""
    costs, is_wanted = Counter(), False
    for text in path.read_text().splitlines():
        if text.startswith("events:"):
            events = text.split()[1:]
        elif text.startswith("fl="):
            is_wanted = text.endswith(source)
        elif is_wanted and text[:1].isdigit():
            line, *counts = map(int, text.split())
            costs.update({(line, event): count for event, count in zip(events, counts)})
    return costs


@pytest.mark.parametrize(
    "i1, d1, last",
    [
        ("32768,8,64", "32768,8,64", "8388608,16,64"),
        ("1024,2,64", "4096,4,64", "65536,8,64"),
        ("512,1,32", "6144,3,32", "98304,12,128"),
    ],
)
def test_misses_equal_cachegrinds_on_every_line(tmp_path, i1, d1, last):
    program = build_bare("mixed.c")
    geometry = (f"--I1={i1}", f"--D1={d1}", f"--LL={last}")
    output = tmp_path / "cachegrind.out"
    valgrind("cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={output}", *geometry, program)
    theirs = costs_by_line(output, "mixed.c")

    ours = Counter()
    for row in record(program, tmp_path, "--analyses", "cache", *geometry).rows("cache"):
        if (row["file"] or "").endswith("mixed.c"):
            ours.update({(row["line"], event): row[key] for event, key in EVENTS.items()})
    assert {event for _, event in +ours} >= {"I1mr", "ILmr", "D1mr", "D1mw", "DLmw"}
    assert +ours == +Counter({key: count for key, count in theirs.items() if key[1] in EVENTS})


@pytest.fixture(scope="module")
def stream(machine, tmp_path_factory):
    program = build_bare("stream.c", machine)
    folder = tmp_path_factory.mktemp("stream")
    return program, record(program, folder, "--analyses", "cache,counts", *SMALL)


def test_a_stream_misses_once_per_line(stream):
    program, profile = stream
    rows = profile.rows("cache")
    store, load = only(rows, line=program.line("store")), only(rows, line=program.line("load"))
    assert (store["d1_write_misses"], store["ll_write_misses"]) == (4096, 4096)
    assert (load["d1_read_misses"], load["ll_read_misses"]) == (256, 0)
    by_function = only(profile.rows("cache", "--by", "function"), function="fill")
    assert by_function["ll_write_misses"] == 4096


def test_reports_reweigh_cycles(stream):
    _, profile = stream
    for options, (each, first, last) in {
        (): (1, 10, 200),
        ("--instruction-cycles=2", "--l1-miss-cycles=3", "--ll-miss-cycles=0"): (2, 3, 0),
    }.items():
        for row in profile.rows("cache", *options):
            assert row["cycles"] == (
                each * row["instructions"]
                + first * (row["i1_misses"] + row["d1_read_misses"] + row["d1_write_misses"])
                + last * (row["ll_instruction_misses"] + row["ll_read_misses"])
                + last * row["ll_write_misses"]
            )


def test_calls_annotate_and_exports_show_misses_and_cycles(stream, tmp_path):
    program, profile = stream
    own = profile.rows("cache", "--by", "function")
    main = only(profile.rows("calls"), function="main")
    inside = [only(own, function=name) for name in ("main", "fill", "revisit")]
    assert main["cycles"] == inside[0]["cycles"]
    assert main["inclusive_cycles"] == total(inside, "cycles")
    assert main["inclusive_last_level_misses"] == total(inside, "ll_misses")

    only_misses = ("--instruction-cycles=0", "--l1-miss-cycles=0", "--ll-miss-cycles=2")
    text = bandsaw("annotate", "-i", profile, *only_misses, "fill").stdout
    assert "cycles" in text
    assert re.search(r"(4,096|4\.10k) +(8,192|8\.19k) .*@store", text)

    output = tmp_path / "exported"
    bandsaw("export", "-i", profile, "--format", "cachegrind", "-o", output, *only_misses)
    costs, line = costs_by_line(output, "stream.c"), program.line("store")
    assert (costs[line, "D1mw"], costs[line, "DLmw"]) == (4096, 4096)
    assert costs[line, "Cycles"] == 2 * (4096 + costs[line, "ILmr"])


def test_caches_stay_warm_while_counting_is_off(tmp_path):
    program = build_bare("stream.c")
    profile = record(program, tmp_path, "--analyses", "cache", "--toggle-collect=revisit", *SMALL)
    rows = profile.rows("cache")
    assert total(rows, "d1_write_misses") == 0
    load = only(rows, line=program.line("load"))
    assert (load["d1_read_misses"], load["ll_read_misses"]) == (256, 0)


def test_a_middle_level_takes_what_it_holds(tmp_path):
    program = build_bare("stream.c")
    for l2, misses in (("48K,4,64", 0), ("6K,4,64", 256)):
        profile = record(program, tmp_path, "--analyses", "cache", f"--L2={l2}", *SMALL)
        load = only(profile.rows("cache"), line=program.line("load"))
        assert load["l2_misses"] - load["i1_misses"] == misses


def test_misses_by_object_and_member(tmp_path):
    profile = record(build("cache/members.c"), tmp_path, "--analyses", "cache,data")
    # The loader has cleared, and so fetched, the lines that share a page with initialised data.
    particles = only(profile.rows("cache", "--by", "object", "--focus", "main"), name="particles")
    assert particles["writes"] == 3000
    rows = profile.rows("cache", "--by", "field", "--focus", "main")
    misses = {
        name: only(rows, name="particles", field=name)["d1_write_misses"]
        for name in ("position", "velocity", "mass")
    }
    assert misses["velocity"] == 0
    assert 1000 - 32 <= misses["position"] <= 1000 and 1000 - 32 <= misses["mass"] <= 1000
    assert particles["d1_write_misses"] == sum(misses.values())


def test_threads_share_caches_unless_they_are_split(tmp_path):
    program = build("cache/family.c", flags=["-static", "-pthread"])
    options = ("--analyses", "cache", "--D1=4M,16,64")

    def marks(*more):
        profile = record(program, tmp_path, *options, *more, arguments=["threads"], status=7)
        row = only(profile.rows("cache"), line=program.line("mark"))
        summary = " ".join(profile.result.stderr.split())
        return row["d1_write_misses"], row["ll_write_misses"], summary

    first, last, summary = marks()
    assert (first, last) == (300, 300)
    assert "as on a single core" in summary
    assert marks("--split-threads")[:2] == (100 + 200 + 300, 300)


def test_runs_with_and_without_l2_do_not_merge(tmp_path):
    program = build("cache/family.c", flags=["-static", "-pthread"])
    for name, options in ("without", []), ("with", ["--L2=256K,8,64"]):
        record(program, tmp_path, "--analyses=cache", *options, arguments=["threads"], status=7,
               output=name)
    result = bandsaw("merge", "-o", "both", "without", "with", cwd=tmp_path, status=1)
    assert "differ in L2" in result.stderr


@pytest.mark.parametrize(
    "option, remedy",
    [
        ("--D1=32K", "SIZE,WAYS,LINE"),
        ("--LL=1000,8,64", "multiple"),
        ("--I1=3072,8,48", "power of two"),
        ("--ll-miss-cycles=-1", "whole number"),
    ],
)
def test_a_bad_machine_is_refused_before_the_program_runs(tmp_path, option, remedy):
    result = bandsaw("record", "--analyses=cache", option, "echo", "ran", cwd=tmp_path, status=125)
    assert remedy in result.stderr and not result.stdout
