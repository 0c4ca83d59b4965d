"""Counts by object and member against arithmetic; see the programs in tests/programs/data."""

import sqlite3
from contextlib import closing

import pytest
from harness import AARCH64, CLANG, GCC, Toolchain, bandsaw, build, only, record, select, total

CLANG_AARCH64 = Toolchain("clang", "clang++", "aarch64").using("--target=aarch64-linux-gnu")
BUILDS = {
    "gcc-O0": GCC.using("-O0"),
    "gcc-O2-static": GCC.using("-static"),
    "clang-O0-dwarf4": CLANG.using("-O0", "-gdwarf-4"),
    "clang-O2": CLANG,
    "aarch64-gcc-O0": AARCH64.using("-O0", "-static"),
    "aarch64-gcc-O2": AARCH64,
    "aarch64-clang-O0": CLANG_AARCH64.using("-O0", "-static"),
    "aarch64-clang-O2": CLANG_AARCH64.using("-static"),
}
COUNT = 1000


@pytest.fixture(scope="module", params=BUILDS.values(), ids=BUILDS.keys())
def compiler(request):
    return request.param


def counts(rows, **wanted):
    """Reads and writes by member."""
    found = select(rows, **wanted)
    return {
        field: (total(found, "reads", field=field), total(found, "writes", field=field))
        for field in {row["field"] for row in found}
    }


def test_each_kind_of_object(compiler, tmp_path):
    program = build("data/kinds.c", toolchain=compiler, flags=["-pthread"])
    profile = record(program, tmp_path, "--analyses", "data")
    report = profile.report("data", "--by", "line")
    rows = select(report["rows"], type="struct particle", file="kinds.c", via=None)
    elements = {
        ("global", "global"): 100,
        ("global", "lone"): 1,
        ("global", "inner"): 100,
        ("tls", "per_thread"): 300,
        ("stack", "fixed"): 1,
        ("stack", "indexed"): 100,
        ("stack", "near"): 100,
        ("stack", "far"): 100,
        ("stack", "of_thread"): 200,
        ("stack", "lent"): 200,
        ("heap", "many"): 100,
        ("heap", "one"): 100,
    }
    # AArch64 passes a large struct by reference, and there GCC aligns variables as alloca would.
    if compiler.machine != "aarch64":
        elements["stack", "parameter"] = 1
    if compiler.machine != "aarch64" or compiler.cc == "clang":
        elements["stack", "aligned_lent"] = elements["stack", "aligned_own"] = 100
    assert {(row["kind"], row["name"]) for row in rows} == set(elements)
    for (kind, name), n in elements.items():
        expected = {"id": (0, n), "pos.y": (2 * n, n), "mass": (3 * n, 0)}
        assert counts(rows, name=name) == expected, name
        assert {row["type_inferred"] for row in select(rows, name=name)} == {kind == "heap"}

    mass = only(rows, name="many", field="mass")
    assert (mass["offset"], mass["size"], mass["bytes_read"], mass["stride"]) == (16, 8, 2400, 32)
    assert int(mass["address_max"], 16) - int(mass["address_min"], 16) == 99 * 32
    mapped = only(report["rows"], line=program.line("work"), site_line=program.line("mapped"))
    assert (mapped["kind"], mapped["reads"], mapped["writes"]) == ("mapping", 500, 200)

    summary = profile.summary()
    for key in ("reads", "writes", "bytes_read", "bytes_written"):
        assert total(report["rows"], key) == summary[key]
    assert report["totals"]["unattributed_bytes"] == 0


def record_members(toolchain, folder, *options):
    program = build("data/members.c", toolchain=toolchain)
    return program, record(program, folder, *options, input="x" * 80)


def test_kinds_of_member_and_reuse(compiler, tmp_path):
    program, profile = record_members(compiler, tmp_path, "--analyses", "data")
    rows = profile.rows("data", "--by", "line")

    # A store of 8 bytes fits two members of the union, so it counts for the union.
    assert counts(rows, name="tagged") == {"value.small": (0, COUNT), "value": (0, COUNT)}
    assert counts(rows, name="flags") == {"low|high": (COUNT, 0)}
    assert counts(rows, type="struct message") == {"length": (0, 1), "items.value": (0, COUNT)}
    many = 100 * COUNT
    assert counts(rows, type="struct big") == {
        "read_only": (many, 0),
        "table": (0, many),
        "write_only": (0, many),
    }
    both = select(rows, line=program.line("both"), name="pairs")
    assert {row["field"]: (row["writes"], row["bytes_written"]) for row in both} == {
        "left": (COUNT, 4 * COUNT),
        "right": (0, 4 * COUNT),
    }
    assert only(both, field="right")["spanning_writes"] == COUNT
    for marker, stride in {"down": 200, "back": -4, "scattered": None}.items():
        assert only(rows, line=program.line(marker), name="grid")["stride"] == stride, marker

    assert counts(rows, name="early") == {"right": (0, COUNT)}
    assert counts(rows, name="first", kind="heap") == {"right": (0, COUNT)}
    assert counts(rows, name="late") == {"c": (0, 2 * COUNT)}
    assert counts(rows, name="second", kind="heap") == {"c": (0, COUNT)}

    received = select(rows, line=program.line("read"), name="received")
    assert {row["field"]: (row["writes"], row["bytes_written"]) for row in received} == {
        "left": (0, 40),
        "right": (0, 40),
    }


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    return record_members(GCC, tmp_path_factory.mktemp("members"))[1]


def test_layout(members):
    layouts = members.report("data", "--by", "field")["layouts"]
    layout = [
        (row["field"], row["offset"], row["size"], row["cache_line"], row["used"])
        for row in select(layouts, type="struct big")
    ]
    assert layout == [
        ("read_only", 0, 8, 0, True),
        ("unused", 8, 2000, 0, False),
        ("table", 2008, 2000, 31, True),
        ("spare", 4008, 72, 62, False),
        ("write_only", 4080, 8, 63, True),
    ]
    padding = only(layouts, type="struct tagged", padding=True)
    assert (padding["offset"], padding["size"]) == (4, 4)

    text = members.text("data", "--by", "field", "--focus", "big")
    assert "struct big: 4,088 bytes, 0 of padding; 2 of 5 members never used" in text
    assert "cache line 31" in text and "never written" in text and "never read" in text


@pytest.mark.parametrize("by", ["object", "type", "field", "line", "stack"])
def test_every_report_adds_up_and_says_what_is_unattributed(members, by):
    assert total(members.rows("data", "--by", by), "reads") == members.summary()["reads"]
    assert "Unattributed: 0% of bytes have no object" in members.text("data", "--by", by)


def test_flows_and_annotate_name_the_data(members):
    assert total(members.rows("flow", "--by", "data"), "bytes", name="grid") == 4 * (2500 + COUNT)
    assert "through grid[]" in members.text("flow", "--focus", "strides")
    assert "big.table" in bandsaw("annotate", "-i", members, "big_struct").stdout


def test_the_picture_is_bounded_and_has_every_access(members):
    with closing(sqlite3.connect(members.path)) as database:
        cells, accesses, misaligned = database.execute(
            "SELECT count(*), sum(reads + writes),"
            " sum(time % duration + address % size) FROM timeline"
        ).fetchone()
    summary = members.summary()
    assert 0 < cells <= 49152 and misaligned == 0
    assert accesses == summary["reads"] + summary["writes"]


def test_physical_pages(tmp_path):
    with open("/proc/self/maps") as maps, open("/proc/self/pagemap", "rb") as pages:
        pages.seek(int(maps.readline().split("-")[0], 16) // 4096 * 8)
        is_allowed = int.from_bytes(pages.read(8), "little") % 2**55 != 0
    program = build("data/members.c")
    if not is_allowed:
        result = record(program, tmp_path, "--physical-pages", status=125).result
        assert "CAP_SYS_ADMIN" in result.stderr
        return
    profile = record(program, tmp_path, "--physical-pages", input="x" * 80)
    row = only(profile.rows("data", "--by", "line"), line=program.line("down"), name="grid")
    for end in ("min", "max"):
        physical, virtual = int(row[f"physical_{end}"], 16), int(row[f"address_{end}"], 16)
        assert physical >= 4096 and physical % 4096 == virtual % 4096
    assert "Physical pages" in profile.text("data", "--by", "line")


def test_without_debug_information(tmp_path):
    _, profile = record_members(GCC.using("-g0"), tmp_path, "--analyses", "data")
    rows = profile.rows("data", "--by", "field")
    assert {row["type"] for row in rows} == {None}
    tagged = {(row["offset"], row["size"]): row["writes"] for row in select(rows, name="tagged")}
    assert tagged == {(8, 2): COUNT, (8, 8): COUNT}
    assert only(rows, name="grid")["writes"] == 2500


def test_variables_of_libraries(tmp_path):
    early, late = (
        build("data/library.c", flags=["-shared", "-fPIC", f"-DNAME={name}"], name=f"lib{name}.so")
        for name in ("early", "late")
    )
    program = build("data/loader.c", flags=[early, "-pthread"])
    profile = record(program, tmp_path, "--analyses", "data", arguments=[late])
    rows = select(profile.rows("data", "--by", "line"), file="library.c", via=None)
    for name in ("early", "late"):
        assert counts(rows, kind="global", name=f"{name}_shared") == {"second": (0, 3)}
        assert counts(rows, kind="tls", name=f"{name}_own") == {"first": (0, 3)}
