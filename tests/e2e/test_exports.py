"""Each export is loaded by the tool that it is for, which must be silent and show true counts."""

import json
import re
import shutil

import pytest

from harness import GCC, PROGRAMS, bandsaw, build, only, record, run

SOURCES = ("exports/particles.cpp", "exports/other.cpp")
TEMPLATE = "scaled<float, 3>(float const&)"
UNOPTIMISED = GCC.using("-O0")


@pytest.fixture(scope="module")
def program():
    return build(*SOURCES, toolchain=UNOPTIMISED)


@pytest.fixture(scope="module", params=["flow,counts,data,align", "all"])
def profile(request, program, tmp_path_factory):
    return record(program, tmp_path_factory.mktemp("exports"), "--analyses", request.param)


def export(profile, format, *options):
    path = profile.path.with_name(f"exported.{format}")
    bandsaw("export", "-i", profile, "--format", format, "-o", path, *options)
    return path


def load(*command):
    """The output of a reader, which must have no complaint."""
    result = run(*command, cwd="/")
    assert result.stderr == ""
    assert not re.search(r"\bwarning\b", result.stdout.lower().partition("auto-annotated")[0])
    return result.stdout


def annotate(reader, path, event, *options):
    """From the text after each count of one event, such as "file:function", to the count."""
    choice = [f"--show={event}", f"--sort={event}", "--show-percs=no"]
    threshold = "--threshold=100" if reader == "callgrind_annotate" else "--threshold=0"
    output = load(reader, *choice, threshold, *options, path)
    rows = re.findall(r"^ *(\d[\d,]*) +(\S.*)$", output, flags=re.M)
    return {text: int(count.replace(",", "")) for count, text in rows}


def count_at(counts, text):
    [count] = [count for key, count in counts.items() if text in key]
    return count


@pytest.mark.parametrize(
    "format, reader",
    [
        ("callgrind", "callgrind_annotate"),
        ("cachegrind", "callgrind_annotate"),
        ("cachegrind", "cg_annotate"),
    ],
)
def test_annotators_show_the_totals_and_the_lines(profile, format, reader):
    path = export(profile, format)
    assert TEMPLATE in load(reader, path)
    summary = profile.summary()
    for event, key in (("Ir", "instructions"), ("Dr", "reads"), ("Dw", "writes")):
        counts = annotate(reader, path, event, "--auto=no")
        assert counts.pop("PROGRAM TOTALS") == sum(counts.values()) == summary[key]
    counts = annotate(reader, path, "Executions")
    assert (count_at(counts, "@place"), count_at(counts, "@helper")) == (1000, 3)


def test_callgrind_has_calls_and_flows(profile):
    path = export(profile, "callgrind")
    inclusive = annotate("callgrind_annotate", path, "Ir", "--inclusive=yes", "--auto=no")
    measure = only(profile.rows("calls"), function="measure()")
    assert count_at(inclusive, ":measure()") == measure["inclusive_instructions"]
    callers = load("callgrind_annotate", "--tree=calling", "--threshold=100", "--auto=no", path)
    for call in (f"{TEMPLATE} (1,000x)", "helper() [particles.cpp] (3x)", "[other.cpp] (5x)"):
        assert call in callers
    assert count_at(annotate("callgrind_annotate", path, "FlowOut"), "@place") == 4000


def test_misses_and_cycles_follow_the_cache_report(program, tmp_path):
    profile = record(program, tmp_path, "--analyses", "counts,cache")
    weight = ["--ll-miss-cycles", "7"]
    totals = profile.report("cache", *weight)["totals"]
    path = export(profile, "callgrind", *weight)
    for event, key in (("D1mw", "d1_write_misses"), ("Cycles", "cycles")):
        assert annotate("callgrind_annotate", path, event)["PROGRAM TOTALS"] == totals[key]


def test_cachegrind_tags_name_the_data(profile, program):
    text = export(profile, "cachegrind").read_text()
    tags = r"#dt=.*particle\n#vr=particles\n#member=position.y\n#offset=12"
    assert re.search(rf"{tags}\n{program.line('place')} 0 0 1000\b", text)


@pytest.mark.parametrize("reader", ["callgrind_annotate", "cg_annotate"])
def test_cachegrind_data_lists_members(profile, reader):
    path = export(profile, "cachegrind-data")
    load(reader, path)
    counts = annotate(reader, path, "BytesWritten", "--auto=no")
    assert count_at(counts, "particle:position.y") == 4000
    assert "fn=position.y\n13 1000 1000 " in path.read_text()


def test_lcov(profile, program, tmp_path):
    path = export(profile, "lcov")
    assert "(7 of 8 functions)" in load("genhtml", "--demangle-cpp", "-o", tmp_path, path)
    records = path.read_text().split("\n")
    assert f"DA:{program.line('place')},1000" in records
    assert f"DA:{program.line('never')},0" in records
    assert {"FNDA:3,_ZL6helperv", "FNDA:5,_ZL6helperv", "FNDA:0,_Z12never_calledv"} <= set(records)


def edges_of(path):
    graph = json.loads(load("dot", "-Tdot_json", path))
    names = [node["name"] for node in graph["objects"]]
    return [(names[e["tail"]], names[e["head"]], int(e["bytes"])) for e in graph["edges"]]


def test_dot(profile):
    edges = edges_of(export(profile, "dot", "--focus", "particles.cpp"))
    assert ("particles.cpp place()", f"particles.cpp {TEMPLATE}", 4000) in edges
    for by in ("line", "file", "data"):
        assert len(edges_of(export(profile, "dot", "--by", by, "--top", 5))) == 5


def test_a_call_from_an_earlier_part_is_not_its_caller_s_own_cost(tmp_path):
    flags = ["-static", "-pthread"]
    script = build("selective/script.c", toolchain=UNOPTIMISED, flags=flags)
    profile = record(script, tmp_path, arguments="100 dump 7 dump=seven 50".split())
    path = export(profile, "callgrind", "--part", "seven")
    counts = annotate("callgrind_annotate", path, "Ir", "--auto=no")
    assert counts.pop("PROGRAM TOTALS") == sum(counts.values())
    assert "work (7x)" in load("callgrind_annotate", path)


def test_awkward_text_stays_text(tmp_path):
    folder = tmp_path / 'a "b", 100% é\\ &lt;\nfn=desc: \x1b[31m'
    shutil.copytree(PROGRAMS / "exports", folder)
    program = build(folder / "particles.cpp", folder / "other.cpp", toolchain=UNOPTIMISED)
    arguments = ["desc: x\nevents: y", "z" * 10000]
    profile = record(program, tmp_path, arguments=arguments)
    for format in ("callgrind", "cachegrind", "cachegrind-data", "lcov", "dot"):
        assert "\x1b" not in export(profile, format).read_text()
    load("callgrind_annotate", export(profile, "callgrind"))
    for format in ("cachegrind", "cachegrind-data"):
        load("cg_annotate", export(profile, format))
        assert export(profile, format).read_bytes().index(b"\nevents: ") < 2000
    assert edges_of(export(profile, "dot", "--by", "line"))


def test_refusals(program, tmp_path):
    profile = record(program, tmp_path, "--analyses", "align")
    output = tmp_path / "out"

    def refusal(*options, status):
        return bandsaw("export", "-i", profile, *options, status=status).stderr

    assert "cachegrind-data" in refusal("--format", "svg", "-o", output, status=2)
    assert "dot" in refusal("--format", "lcov", "--top", "3", "-o", output, status=2)
    for format, analysis in (("callgrind", "counts"), ("cachegrind-data", "data"), ("dot", "flow")):
        assert re.search(
            f"--analyses.*{analysis}", refusal("--format", format, "-o", output, status=1)
        )
    assert not output.exists()


def test_an_export_never_replaces_its_profile_or_fails_silently(profile):
    for output, cause in ((profile, "profile itself"), ("/dev/full", "No space")):
        result = bandsaw("export", "-i", profile, "--format", "lcov", "-o", output, status=1)
        assert cause in result.stderr
    assert profile.summary()["complete"]
