"""Names and lines, wherever the debug information is kept and when there is none."""

import json
import re
import shlex
import shutil

import pytest
from harness import (
    CLANG, GCC, PROGRAMS, RUSTC, bandsaw, build, line_of, only, record, run, select, total
)

COUNT = 1000
MAIN, OTHER, PEEK = "debuginfo/main.c", "debuginfo/other.c", "debuginfo/peek.h"
TOTALS = "instructions", "reads", "writes", "bytes_read", "bytes_written"


def at(end, source, marker):
    """Selects rows whose place is a marked line. `end` is "writer_", "reader_" or ""."""
    return {f"{end}file": source, f"{end}line": line_of(source, marker)}


def totals(profile):
    summary = profile.summary()
    return {key: summary[key] for key in TOTALS}


def record_made_by(script, folder, *options):
    """Runs a shell script that leaves ./program, with $SOURCES set, and records that."""
    sources = shlex.join(str(PROGRAMS / source) for source in (MAIN, OTHER))
    run("sh", "-ec", script.replace("$SOURCES", sources), cwd=folder)
    return record("./program", folder, *options, arguments=[COUNT])


def bytes_by_reader(profile, writer):
    rows = select(profile.rows("flow", "--by", "function"), writer_function=writer)
    return sorted((row["reader_function"], row["bytes"] - row["local_bytes"]) for row in rows)


def readers_of_fill(profile):
    rows = select(profile.rows("flow"), writer_function="fill", **at("writer_", MAIN, "fill"))
    keys = "reader_file", "reader_line", "reader_function", "bytes"
    return {tuple(row[key] for key in keys) for row in rows}


READERS_OF_FILL = {
    (str(PROGRAMS / source), line_of(source, function), function, 4 * cells)
    for source, function, cells in [
        (MAIN, "sum", COUNT),
        (PEEK, "peek", COUNT + COUNT // 2 + 1),
        (MAIN, "half", COUNT // 2),
        (OTHER, "half", COUNT // 4),
    ]
}

COMPILE = "gcc -g -O2 $SOURCES -o program"
SEPARATE = "objcopy --only-keep-debug program program.debug; strip program"
DEBUG_LINK = f"{COMPILE}; {SEPARATE}; objcopy --add-gnu-debuglink=program.debug program"
DWZ = f"{COMPILE}; cp program twin; dwz -m common.debug program twin"
SPLIT = f"{COMPILE} -gsplit-dwarf"
LAYOUTS = {
    "bfd": f"{COMPILE} -fuse-ld=bfd",
    "gold": f"{COMPILE} -fuse-ld=gold",
    "lld": f"{COMPILE} -fuse-ld=lld",
    "mold": f"{COMPILE} -fuse-ld=mold",
    "compressed": f"{COMPILE} -gz",
    "debug link": DEBUG_LINK,
    "dwz": DWZ,
    "split by GCC": SPLIT,
    "split by Clang": SPLIT.replace("gcc", "clang"),
}


@pytest.mark.parametrize("script", LAYOUTS.values(), ids=LAYOUTS.keys())
def test_every_layout_gives_the_same_names_and_lines(script, tmp_path):
    profile = record_made_by(script, tmp_path)
    assert readers_of_fill(profile) == READERS_OF_FILL
    assert "debug information" not in profile.result.stderr


def test_a_debug_file_is_found_by_build_id(tmp_path):
    script = f"""{COMPILE} -Wl,--build-id=0xabcdef12; {SEPARATE}
        mkdir -p store/.build-id/ab; mv program.debug store/.build-id/ab/cdef12.debug"""
    profile = record_made_by(script, tmp_path, "--debug-dir", "store")
    assert readers_of_fill(profile) == READERS_OF_FILL


@pytest.mark.parametrize(
    "script, missing",
    [(DEBUG_LINK, "program.debug"), (DWZ, "common.debug"), (SPLIT, "program-main.dwo")],
    ids=["debug link", "dwz", "split"],
)
def test_a_missing_debug_file_is_named(script, missing, tmp_path):
    profile = record_made_by(f"{script}; rm {missing}", tmp_path)
    assert profile.result.stderr.count(missing) == 1
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"]


def test_stripping_changes_the_places_but_no_total(tmp_path):
    expected = totals(record_made_by(COMPILE, tmp_path))
    listing = run("nm", "--print-size", "program", cwd=tmp_path).stdout

    by_symbol = record_made_by("strip --strip-debug program", tmp_path)
    assert totals(by_symbol) == expected
    readers = {("sum", 4 * COUNT), ("half", 2 * COUNT), ("half", COUNT)}
    assert readers <= set(bytes_by_reader(by_symbol, "fill"))

    by_offset = record_made_by("strip program", tmp_path)
    assert totals(by_offset) == expected
    assert len(re.findall(r"\s-g\b", by_offset.result.stderr)) == 1

    def is_in(row, end, function):
        start, size = re.search(rf"^(\w+) (\w+) T {function}$", listing, re.MULTILINE).groups()
        return (row[f"{end}_binary"] or "").endswith("program") and (
            0 <= int(row[f"{end}_binary_offset"], 16) - int(start, 16) < int(size, 16)
        )

    rows = by_offset.rows("flow")
    moved = [row for row in rows if is_in(row, "writer", "fill") and is_in(row, "reader", "sum")]
    assert total(moved, "bytes") == 4 * COUNT


def test_a_static_program_without_data_has_its_symbols(machine, tmp_path):
    program = build("debuginfo/no_data.c", toolchain=machine, flags=["-g0", "-static", "-nostdlib"])
    assert ".data" not in run("readelf", "--sections", program).stdout
    rows = record(program, tmp_path).rows("flow", "--by", "function")
    assert only(rows, writer_function="fill", reader_function="sum")["bytes"] == 4000


def test_line_zero_is_shown_and_does_not_double_its_neighbours(tmp_path):
    program = build("debuginfo/line_zero.c", toolchain=CLANG, flags=["-O1", "-w"])
    profile = record(program, tmp_path, arguments=[COUNT])
    rows = profile.rows("lines")
    interrupted = only(rows, function="sum", line=1000)
    assert (interrupted["executions"], interrupted["reads"]) == (COUNT, 2 * COUNT)
    assert total(rows, "reads", function="sum", line=None) == COUNT
    assert total(rows, "instructions") == profile.summary()["instructions"]
    assert re.search(r"line_zero\.c +sum", profile.text("lines", "--focus", "sum"))


def test_optimised_rust_keeps_its_totals(tmp_path):
    profile = record(build("debuginfo/seed.rs", toolchain=RUSTC), tmp_path, arguments=[COUNT])
    rows, summary = profile.rows("lines"), profile.summary()
    for key in ("instructions", "reads", "writes"):
        assert total(rows, key) == summary[key]


def test_a_vec_belongs_to_the_line_that_made_it(tmp_path):
    program = build("debuginfo/seed.rs", toolchain=RUSTC)
    rows = record(program, tmp_path, arguments=[100 * COUNT]).rows("data")
    vec = only(rows, kind="heap", **at("site_", "debuginfo/seed.rs", "allocate"))
    assert (vec["blocks"], vec["peak_bytes"], vec["bytes_read"]) == (1, 400 * COUNT, 400 * COUNT)


def inside(rows, end, library):
    return [row for row in rows if library in (row[f"{end}_binary"] or "")]


def test_flows_inside_zlib_are_shown(tmp_path):
    size = 50_000
    program = build("debuginfo/deflate.c", flags=["-lz"])
    profile = record(program, tmp_path, arguments=[size])
    assert profile.result.stdout == f"{size}\n"
    rows = profile.rows("flow")
    written = inside(rows, "writer", "libz.so")
    assert total(written, "bytes", **at("reader_", "debuginfo/deflate.c", "check")) == size
    # Compressing must read all the text, and then look at its own copy again.
    read = inside(rows, "reader", "libz.so")
    assert total(read, "bytes", **at("writer_", "debuginfo/deflate.c", "make")) >= size
    assert total(inside(read, "writer", "libz.so"), "bytes") >= size
    assert "libz.so" in profile.text("flow")


def test_flows_inside_sqlite_are_shown(tmp_path):
    query = "WITH c(n) AS (SELECT 1 UNION SELECT n + 1 FROM c LIMIT 2000) SELECT sum(n) FROM c"
    profile = record("sqlite3", tmp_path, arguments=["-init", "/dev/null", ":memory:", query])
    assert profile.result.stdout == f"{2000 * 2001 // 2}\n"
    rows = profile.rows("flow", "--by", "function")
    within = inside(inside(rows, "writer", "libsqlite3"), "reader", "libsqlite3")
    assert total(within, "bytes") > total(rows, "bytes") / 2
    assert select(within, writer_function="sqlite3VdbeExec", reader_function="sqlite3VdbeExec")


def test_an_inlined_line_and_its_callers_have_equal_totals(toolchain, tmp_path):
    profile = record(build(MAIN, OTHER, toolchain=toolchain), tmp_path, arguments=[COUNT])
    assert readers_of_fill(profile) == READERS_OF_FILL
    rows = select(profile.rows("flow", "--fold-inlined"), writer_function="fill")
    assert only(rows, **at("reader_", MAIN, "first-caller"))["bytes"] == 4 * COUNT
    assert only(rows, **at("reader_", MAIN, "second-caller"))["bytes"] == 4 * (COUNT // 2)
    assert only(rows, reader_function="other_half")["bytes"] == 4
    assert not select(rows, reader_file=PEEK)


CLONES = {
    ".constprop": GCC,
    ".lto_priv": GCC.using("-flto", "-O1"),
    ".llvm.": CLANG.using("-flto=thin", "-fuse-ld=lld"),
}


@pytest.mark.parametrize("debug", ["-g", "-g0"])
@pytest.mark.parametrize("suffix, compiler", CLONES.items(), ids=CLONES.keys())
def test_clones_of_two_static_functions_keep_their_name_and_stay_apart(
    suffix, compiler, debug, tmp_path
):
    program = build(MAIN, OTHER, toolchain=compiler, flags=[debug])
    assert re.search(rf" half\S*{re.escape(suffix)}", run("nm", program).stdout)
    profile = record(program, tmp_path, arguments=[COUNT])
    halves = [entry for entry in bytes_by_reader(profile, "fill") if "half" in entry[0]]
    assert halves[:2] == [("half", COUNT), ("half", 2 * COUNT)]
    assert [row["calls"] for row in select(profile.rows("calls"), function="half")] == [1, 1]


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["g++", "clang++"])
def test_template_instances_are_apart_and_whole_in_every_export(compiler, tmp_path):
    profile = record(build("debuginfo/names.cc", toolchain=compiler), tmp_path, arguments=[COUNT])
    instances = [
        ("grid::sum<long>(int const volatile*, int)", 4 * COUNT),
        ("grid::sum<unsigned int>(int const volatile*, int)", 2 * COUNT),
    ]
    assert set(instances) <= set(bytes_by_reader(profile, "grid::fill(int volatile*, int)"))
    for kind in ("callgrind", "cachegrind", "lcov", "dot"):
        text = bandsaw("export", "-i", profile, "--format", kind).stdout
        if kind == "lcov":  # It cuts names at a comma, so it gets them mangled.
            text = run("c++filt", input=text).stdout
        assert [name for name, _ in instances if name not in text] == [], kind


@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
@pytest.mark.parametrize("keep_dwarf", [True, False], ids=["DWARF", "symbols"])
def test_rust_names_have_no_hash(mangling, keep_dwarf, tmp_path):
    program = shutil.copy(build("debuginfo/seed.rs", toolchain=RUSTC, flags=mangling), tmp_path)
    if not keep_dwarf:
        run("strip", "--strip-debug", program)
    profile = record(program, tmp_path, arguments=[COUNT])
    assert ("seed::sum", 4 * COUNT) in bytes_by_reader(profile, "seed::fill")
    names = json.dumps([row["function"] for row in profile.rows("calls")])
    assert not re.search(r'"_ZN|"_R[A-Z]|::h[0-9a-f]{16}|\$LT\$|\.llvm\.', names)
