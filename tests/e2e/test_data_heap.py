"""Heap sites and their inferred types, against arithmetic and against DHAT."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest
from harness import AARCH64, CLANG, GCC, GFORTRAN, RUSTC, build, only, record, run, select, total

# The cross compilers do not search the folder of valgrind.h, which is the same for every machine.
HEADERS = ["-idirafter", "/usr/include"]
BUILDS = {
    "gcc-O0": (GCC.using("-O0"), []),
    "gcc-O2-static": (GCC.using("-static"), []),
    "clang-O0-jemalloc": (CLANG.using("-O0"), ["-ljemalloc"]),
    "clang-O2": (CLANG, []),
    "gcc-O2-static-jemalloc": (GCC, ["-l:libjemalloc_pic.a", "-lm", "-lstdc++"]),
    "aarch64-O2-static": (AARCH64.using("-static"), HEADERS),
}


def usage(row):
    return row["blocks"], row["bytes_allocated"], row["peak_bytes"]


def site_finder(program, rows):
    heap = select(rows, kind="heap", site_file=program.sources[0])
    return lambda marker: only(heap, site_line=program.line(marker))


@pytest.mark.parametrize("toolchain, flags", BUILDS.values(), ids=BUILDS.keys())
def test_allocators(toolchain, flags, tmp_path):
    program = build("data/allocators.c", toolchain=toolchain, flags=flags)
    profile = record(program, tmp_path, "--analyses", "data")
    rows = profile.rows("data")
    site = site_finder(program, rows)

    assert not select(rows, site_line=program.line("in-wrapper"), site_file="allocators.c")
    assert usage(site("wrapped")) == (35, 35 * 16, 31 * 16)
    assert (site("wrapped")["type"], site("wrapped")["site_via"]) == ("struct node", "xmalloc")
    stacks = select(profile.rows("data", "--by", "stack"), site_line=program.line("wrapped"))
    assert {row["call_stack"].split("\n")[0]: row["blocks"] for row in stacks} == {
        f"through_wrappers allocators.c:{program.line('caller-one')}": 30,
        f"through_wrappers allocators.c:{program.line('caller-two')}": 5,
    }

    # Only memset touches this block, so its type is that of the member which holds it.
    assert (site("stored")["type"], site("stored")["type_inferred"]) == ("struct span", True)
    for marker, size in {"calloc": 300, "aligned": 640, "posix": 77, "empty": 0}.items():
        assert usage(site(marker)) == (1, size, size), marker
    assert usage(site("resized")) == (5, 8 * (100 + 50 + 10 + 1000 + 100000), 800000)
    assert site("resized")["type"] in ("long", "long int")

    members = profile.rows("data", "--by", "line")
    own = select(members, via=None, kind="heap")
    assert sum(row["writes"] for row in select(own, site_line=program.line("resized"))) == 4
    doubtful = Counter()
    for row in select(own, site_line=program.line("doubtful"), type=None, field=None):
        doubtful[row["offset"]] += row["writes"]
    assert doubtful == {0: 20, 8: 20}

    late = only(own, site_line=program.line("late"))
    assert (late["field"], late["writes"], late["stride"]) == ("to", 100, 16)
    twice = select(rows, site_line=program.line("twice"), site_file="allocators.c")
    assert sorted(row["type_size"] for row in twice) == [4, 8]

    declared = {"odd": (3, 1), "other": (5, 2), "declared": (16, 1), "arena": (200, 2)}
    for marker, (size, writes) in declared.items():
        assert (usage(site(marker)), site(marker)["writes"]) == ((1, size, size), writes), marker
    assert site("declared")["type"] == "struct node"
    assert (usage(site("pooled")), site("pooled")["writes"]) == ((4, 64, 64), 4)
    assert only(rows, name="pool")["writes"] == 1


def test_the_user_overrides_types_and_names_wrappers(tmp_path):
    program = build("data/allocators.c")
    profile = record(
        program,
        tmp_path,
        f"--heap-type=allocators.c:{program.line('doubtful')}=struct span",
        f"--heap-type=allocators.c:{program.line('stored')}=none",
        "--heap-type=family=struct absent",
        "--heap-type=nowhere.c:1=int",
        "--alloc-fn=new_*",
    )
    site = site_finder(program, profile.rows("data"))
    assert (site("doubtful")["type"], site("doubtful")["type_inferred"]) == ("struct span", False)
    assert site("stored")["type"] is None and site("calloc")["type"] is None
    assert (site("caller-one")["blocks"], site("caller-one")["site_via"]) == (30, "new_node")
    fields = select(profile.rows("data", "--by", "field"), site_line=program.line("doubtful"))
    assert {row["field"]: row["writes"] for row in fields} == {"from": 20, "to": 20}

    messages = " ".join(profile.result.stderr.split())
    assert "has no type 'struct absent'" in messages
    assert "nowhere.c:1=int matched no allocation site" in messages
    refused = record(program, tmp_path, "--heap-type=struct node", status=125).result
    assert "FILE:LINE=TYPE" in refused.stderr


@pytest.mark.parametrize(
    "toolchain", [GCC.using("-O0"), GCC, CLANG], ids=["gcc-O0", "gcc-O2", "clang-O2"]
)
def test_classes(toolchain, tmp_path):
    program = build("data/classes.cc", toolchain=toolchain)
    profile = record(program, tmp_path, "--analyses", "data")
    site = site_finder(program, profile.rows("data"))
    rows = profile.rows("data", "--by", "field")

    def writes(marker):
        found = select(rows, kind="heap", site_line=program.line(marker))
        return {row["field"]: row["writes"] for row in found}

    assert (site("circle")["type"], usage(site("circle"))) == ("shapes::Circle", (100, 3200, 32))
    assert writes("circle").items() >= {"colour": 100, "name": 100, "radius": 100}.items()
    assert only(rows, name="shapes::Circle::made")["writes"] == 100
    # The array follows the count that delete[] needs.
    assert (site("array")["type"], site("array")["bytes_allocated"]) == ("shapes::Sample", 6008)
    assert writes("array") == {None: 1, "weight": 500}
    assert (site("vector")["type"], site("vector")["bytes_allocated"]) == ("shapes::Named", 8000)
    assert (site("list")["type"], site("list")["blocks"]) == ("std::_List_node<double>", 10)


@pytest.mark.parametrize("level", ["0", "2"])
def test_rust(level, tmp_path):
    program = build("data/boxes.rs", toolchain=replace(RUSTC, flags=("-g", f"-Copt-level={level}")))
    site = site_finder(program, record(program, tmp_path, "--analyses", "data").rows("data"))
    for marker, size in {"vector": 16000, "box": 16}.items():
        row = site(marker)
        assert (row["type"], usage(row)) == ("boxes::Point", (1, size, size))


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran(level, tmp_path):
    program = build("data/arrays.f90", toolchain=GFORTRAN.using(level))
    rows = record(program, tmp_path, "--analyses", "data").rows("data", "--by", "field")
    field = site_finder(program, rows)("field")
    assert (field["name"], field["type"]) == ("field", "real(kind=8)")
    assert field["bytes_written"] == 8 * 100 * 50
    assert only(rows, name="model::grid", field="v")["bytes_written"] == 8000


@pytest.mark.parametrize("source", ["data/members.c", "data/allocators.c", "data/classes.cc"])
def test_sites_agree_with_dhat(source, tmp_path):
    # DHAT knows nothing of client requests, and counts an empty block as one byte.
    program = build(source, toolchain=GCC.using("-O0", "-gdwarf-4", "-DNVALGRIND"))
    output = tmp_path / "dhat.json"
    run("valgrind", "--tool=dhat", "--num-callers=30", f"--dhat-out-file={output}", program,
        input="x" * 80)
    dhat = json.loads(output.read_text())
    place = re.compile(rf": (?!xmalloc).* \({re.escape(program.sources[0].name)}:(\d+)\)")
    blocks, sizes = Counter(), Counter()
    for point in dhat["pps"]:
        matches = [place.search(dhat["ftbl"][frame]) for frame in point["fs"]]
        line = next((int(match[1]) for match in matches if match), None)
        blocks[line] += point["tbk"]
        sizes[line] += point["tb"]

    profile = record(program, tmp_path, "--analyses", "data", input="x" * 80)
    rows = select(profile.rows("data"), kind="heap", site_file=program.sources[0])
    assert len(rows) >= 4
    assert {row["site_line"] for row in rows} == set(blocks) - {None}
    for line in set(blocks) - {None}:
        assert total(rows, "blocks", site_line=line) == blocks[line]
        assert max(total(rows, "bytes_allocated", site_line=line), 1) == sizes[line]
