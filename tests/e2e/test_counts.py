"""Line executions and call counts of programs whose answers follow from arithmetic."""

import pytest

from harness import CLANG, GCC, build, line_of, only, record, select, total


def count(program, folder, **options):
    return record(program, folder, "--analyses", "counts", **options)


def marked_lines(program, profile, *options):
    """A function from a marker in the program's first source to that line's row."""
    rows = select(profile.rows("lines", *options), file=program.sources[0])
    return lambda marker: only(rows, line=program.line(marker))


@pytest.fixture(scope="module")
def lines(toolchain, tmp_path_factory):
    # GCC's first scheduler, which is on for AArch64, moves statement marks out of their branch.
    flags = ["-fno-schedule-insns"] if toolchain.machine == "aarch64" else []
    program = build("counts/lines.c", toolchain=toolchain, flags=flags)
    return program, count(program, tmp_path_factory.mktemp("lines"))


def is_optimised(program):
    return "-O0" not in program.toolchain.flags


def test_lines_count_as_often_as_their_statements_run(lines):
    row = marked_lines(*lines)
    expected = {"two-calls": 1000, "called": 2000, "three-statements": 1}
    if not is_optimised(lines[0]):
        expected |= {
            "header": 1001,
            "one-line-loop": 11,
            "nested-loops": 1 + 3 + 3 * 4,
            "do-while": 5,
            "switch": 1,
        }
    assert {marker: row(marker)["executions"] for marker in expected} == expected


def test_lines_that_never_ran_show_zero(lines):
    row = marked_lines(*lines)
    for marker in ("not-taken", "never-called"):
        assert (row(marker)["executions"], row(marker)["instructions"]) == (0, 0)


def test_inlined_code_counts_at_its_own_line_and_at_each_caller(lines):
    program, profile = lines
    inlined = only(profile.rows("lines"), file="scale.h", line=line_of("counts/scale.h", "inlined"))
    assert (inlined["function"], inlined["executions"]) == ("scale", 1250)
    for options in ([], ["--fold-inlined"]):
        row = marked_lines(program, profile, *options)
        assert row("first-caller")["executions"] == 250
        assert row("second-caller")["executions"] == 1000


def test_lines_add_up_to_the_whole_run(lines):
    rows, summary = lines[1].rows("lines"), lines[1].summary()
    for key in ("instructions", "reads", "writes", "bytes_read", "bytes_written"):
        assert total(rows, key) == summary[key], key


def test_the_report_says_when_counts_follow_optimised_code(lines):
    program, profile = lines
    text = profile.text("lines", "--focus", "lines.c")
    assert ("optimised" in text) == is_optimised(program)


@pytest.mark.x86_64
def test_repeats_and_skipped_instructions(tmp_path):
    program = build("counts/x86.c", flags=["-O0"])
    row = marked_lines(program, count(program, tmp_path))
    for size in (0, 1, 4096):
        copy = row(f"copy-{size}")
        assert (copy["executions"], copy["instructions"]) == (1, 4)
        assert (copy["reads"], copy["bytes_written"]) == (size, size)
    assert (row("one-block")["executions"], row("one-block")["instructions"]) == (1000, 2001)
    assert [row(marker)["instructions"] for marker in ("jumps", "skipped", "joined")] == [
        200,
        0,
        100,
    ]


@pytest.fixture(scope="module")
def calls(machine, tmp_path_factory):
    program = build("counts/calls.c", toolchain=machine, flags=["-pthread", "-Wl,-z,lazy"])
    return program, count(program, tmp_path_factory.mktemp("calls"))


def test_every_kind_of_entry_is_a_call(calls):
    rows = select(calls[1].rows("calls"), file="calls.c")
    expected = {
        "main": 1,
        "recurse": 100000,
        "ping": 500,
        "pong": 500,
        "dive": 3000,
        "jump_about": 1,
        "leaf": 1050,
        "handler": 50,
        "coroutine": 1,
        "yield": 200,
        "resume": 200,
        "worker": 4,
        "step": 4000000,
    }
    assert {name: only(rows, function=name)["calls"] for name in expected} == expected


def test_calls_after_unwinding_have_the_right_caller(calls):
    program, profile = calls
    arcs = profile.rows("calls", "--by", "arc")
    assert only(arcs, caller="jump_about", callee="leaf")["calls"] == 1000
    assert only(arcs, caller="handler", callee="leaf")["calls"] == 50
    assert only(arcs, caller="ping", callee="pong")["calls"] == 500
    recursion = only(arcs, caller="recurse", callee="recurse")
    assert (recursion["calls"], recursion["line"]) == (99999, program.line("recursion"))
    row = marked_lines(program, profile)
    assert [row(marker)["executions"] for marker in ("after-jump", "yield", "step")] == [
        1000,
        200,
        4000000,
    ]


def test_inclusive_cost_counts_outermost_activations_on_their_own_stack(calls):
    rows = select(calls[1].rows("calls"), file="calls.c")

    def own(*names):
        return sum(only(rows, function=name)["instructions"] for name in names)

    def inclusive(name):
        return only(rows, function=name)["inclusive_instructions"]

    assert inclusive("recurse") == own("recurse")
    assert inclusive("ping") == own("ping", "pong")
    assert inclusive("worker") == own("worker", "step")
    assert inclusive("run_threads") < own("step") / 10
    assert inclusive("jump_about") < 1000 * 500


def test_stubs_and_the_resolver_are_not_callees(calls):
    program, profile = calls
    arcs = profile.rows("calls", "--by", "arc")
    assert [(arc["callee"], arc["calls"]) for arc in select(arcs, caller="call_library")] == [
        ("rand", 30)
    ]
    callees = {arc["callee"] or "" for arc in arcs}
    assert not [name for name in callees if "@plt" in name or "_dl_runtime_resolve" in name]


def test_exceptions(machine, tmp_path):
    program = build("counts/throws.cpp", toolchain=machine.using("-O0", "-static"))
    profile = count(program, tmp_path)
    rows = profile.rows("calls")
    expected = {"dive(int)": 3000, "clean_up()": 3000, "recover()": 1000, "main": 1}
    assert {name: only(rows, function=name)["calls"] for name in expected} == expected
    recover = only(rows, function="recover()")
    assert recover["inclusive_instructions"] == recover["instructions"]
    assert only(profile.rows("calls", "--by", "arc"), callee="recover()")["caller"] == "main"
    row = marked_lines(program, profile)
    assert (row("caught")["executions"], row("not-reached")["executions"]) == (1000, 0)


def test_code_that_replaces_other_code_counts_apart(machine, tmp_path):
    plugins = [
        build("counts/plugin.c", toolchain=machine, flags=["-shared", "-fPIC", f"-DNAME={name}"])
        for name in ("first", "other")
    ]
    profile = count(build("counts/loader.c", toolchain=machine), tmp_path, arguments=plugins)
    first_address, other_address = profile.result.stdout.split()
    assert first_address == other_address
    rows = profile.rows("calls")
    assert [only(rows, function=name)["calls"] for name in ("first", "other")] == [3, 5]
    generated = only(rows, binary="[generated code]")
    assert (generated["calls"], generated["instructions"]) == (7, 14)


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["gcc", "clang"])
def test_interleaved_lines_and_line_zero_do_not_multiply_counts(compiler, tmp_path):
    program = build("counts/interleaved.c", toolchain=compiler)
    profile = count(program, tmp_path)
    rows = select(profile.rows("lines"), function="mix")
    assert {row["executions"] for row in rows if row["line"] and row["instructions"]} == {1000}
    function = only(profile.rows("calls"), function="mix")
    assert total(rows, "instructions") == function["instructions"]


def test_a_very_large_binary_lists_functions_that_never_ran_on_request(tmp_path):
    program = build("counts/large.c", flags=["-O0"])
    profile = count(program, tmp_path)
    assert marked_lines(program, profile)("not-taken")["executions"] == 0
    assert not select(profile.rows("lines"), function="never_called")
    assert "--all-lines" in profile.text("lines")

    profile = record(program, tmp_path, "--analyses", "counts", "--all-lines")
    assert marked_lines(program, profile)("never-called")["executions"] == 0
    assert "--all-lines" not in profile.text("lines")
