"""The runtime's work is charged to the line of own code that asked for it."""

import pytest
from harness import GCC, build, line_of, only, record, select, total

SIZE = 1000 * 4


def between(rows, program, writer, reader):
    return select(
        rows,
        writer_file=program.sources[0],
        writer_line=program.line(writer),
        reader_file=program.sources[0],
        reader_line=program.line(reader),
    )


def read_by(rows, program, marker):
    return select(rows, reader_file=program.sources[0], reader_line=program.line(marker))


def c_program(toolchain):
    return build("flow/own.c", toolchain=toolchain, flags=["-fno-builtin", "-U_FORTIFY_SOURCE"])


@pytest.fixture(scope="module")
def libc(toolchain, tmp_path_factory):
    program = c_program(toolchain)
    profile = record(program, tmp_path_factory.mktemp("own"), "--analyses", "flow")
    return program, profile.rows("flow"), int(profile.result.stdout)


@pytest.mark.parametrize(
    "call, reader", [("read", "scramble"), ("memcpy", "use"), ("memset", "reuse")]
)
def test_a_library_write_belongs_to_the_calling_line(libc, call, reader):
    program, rows, _ = libc
    row = only(between(rows, program, call, reader))
    assert (row["bytes"], row["writer_function"]) == (SIZE, "main")
    assert (row["writer_via"], row["reader_via"]) == (call, None)


def test_a_library_read_belongs_to_the_calling_line(libc):
    program, rows, _ = libc
    # memcpy reads its first and last few vectors twice.
    copied = total(between(rows, program, "scramble", "memcpy"), "bytes", reader_via="memcpy")
    assert SIZE <= copied <= SIZE + 256


def test_a_comparator_is_own_code(libc):
    program, rows, comparisons = libc
    elements = between(rows, program, "scramble", "compare")
    elements += select(between(rows, program, "qsort", "compare"), writer_via="qsort")
    elements = select(elements, reader_function="compare", reader_via=None)
    # The same line may read the return address.
    assert total(elements, "bytes") - total(elements, "local_bytes") == 8 * comparisons


def test_push_back_belongs_to_the_calling_line(toolchain, tmp_path):
    program = build("flow/own_vector.cc", toolchain=toolchain)
    rows = record(program, tmp_path, "--analyses", "flow").rows("flow")
    flows = between(rows, program, "push", "drain")
    assert total(flows, "bytes") == SIZE
    for flow in flows:
        assert flow["writer_function"] == "main"
        assert "push_back" in flow["writer_via"]
        assert flow["reader_function"].startswith("shop::drain")


@pytest.mark.parametrize("pattern", ["all", "libc.so*"])
def test_own_gives_the_runtime_its_true_place(pattern, tmp_path):
    program = c_program(GCC)
    rows = read_by(record(program, tmp_path, "--own", pattern).rows("flow"), program, "use")
    assert total(rows, "bytes") == SIZE
    for row in rows:
        assert "libc.so" in row["writer_binary"] and row["writer_via"] is None


@pytest.fixture(scope="module")
def library_user():
    library = build("flow/seed_fill.c", flags=["-shared", "-fPIC"], name="libfill.so")
    return build("flow/own_caller.c", flags=[library])


def test_a_library_that_is_no_runtime_is_own_code(library_user, tmp_path):
    row = only(read_by(record(library_user, tmp_path).rows("flow"), library_user, "use"))
    assert row["writer_file"].endswith("/seed_fill.c")
    assert row["writer_line"] == line_of("flow/seed_fill.c", "fill")
    assert (row["bytes"], row["writer_via"]) == (SIZE, None)


@pytest.mark.parametrize("pattern", ["libfill.so", "*/seed_fill.c"])
def test_not_own_charges_a_binary_or_a_source_to_its_caller(library_user, pattern, tmp_path):
    rows = record(library_user, tmp_path, "--not-own", pattern).rows("flow")
    row = only(between(rows, library_user, "call", "use"))
    assert (row["bytes"], row["writer_via"]) == (SIZE, "fill")


def test_via_is_no_alias_in_a_static_pie(tmp_path):
    program = build("flow/aliases.c", flags=["-static-pie", "-fno-builtin"])
    rows = record(program, tmp_path).rows("flow")
    for name in ("strchr", "strrchr", "strtol", "sscanf"):
        place = {"reader_file": program.sources[0], "reader_line": program.line(name)}
        assert {row["reader_via"] for row in select(rows, **place)} == {name}
