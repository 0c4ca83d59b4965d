"""The main job: one line fills an array, another sums it, and Bandsaw shows the flow."""

import os
import re
import shutil
import signal

import pytest
from harness import BANDSAW, GCC, ROOT, Profile, bandsaw, build, line_of, only, record, run, total

SOURCES = "flow/seed_main.c", "flow/seed_fill.c", "flow/seed_sum.c"
COUNT = 100_003
FILL_TO_SUM = {
    "writer_file": "seed_fill.c",
    "writer_line": line_of("flow/seed_fill.c", "fill"),
    "reader_file": "seed_sum.c",
    "reader_line": line_of("flow/seed_sum.c", "sum"),
}


def seed(toolchain=GCC):
    return build(*SOURCES, toolchain=toolchain, flags=["-gdwarf-5"])


@pytest.fixture(scope="module")
def profile(toolchain, tmp_path_factory):
    return record(seed(toolchain), tmp_path_factory.mktemp("seed"), arguments=[COUNT])


def test_the_program_computes_what_it_should(profile):
    assert profile.result.stdout == f"{COUNT * (COUNT - 1) // 2}\n"


def test_the_array_flows_from_line_to_line(profile):
    row = only(profile.rows("flow"), **FILL_TO_SUM)
    assert (row["bytes"], row["local_bytes"]) == (4 * COUNT, 0)
    assert (row["writer_function"], row["reader_function"]) == ("fill", "sum")


def test_the_array_flows_from_function_to_function(profile):
    rows = profile.rows("flow", "--by", "function")
    row = only(rows, writer_function="fill", reader_function="sum")
    assert (row["bytes"], row["writer_line"], row["reader_line"]) == (4 * COUNT, None, None)


def test_the_array_flows_from_file_to_file(profile):
    rows = profile.rows("flow", "--by", "file")
    assert only(rows, writer_file="seed_fill.c", reader_file="seed_sum.c")["bytes"] == 4 * COUNT


@pytest.mark.parametrize("by", ["line", "function", "file", "thread"])
def test_flows_add_up_to_the_bytes_read(profile, by):
    summary = profile.summary()
    assert summary["complete"] is True
    assert total(profile.rows("flow", "--by", by), "bytes") == summary["bytes_read"]


def test_all_else_that_the_sum_reads_is_local(profile):
    rows = profile.rows("flow")
    line = {key: value for key, value in FILL_TO_SUM.items() if key.startswith("reader")}
    assert total(rows, "bytes", **line) - total(rows, "local_bytes", **line) == 4 * COUNT


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_example_shows_its_flow_first(level, tmp_path):
    example = build(ROOT / "examples" / "fill_and_sum.c", flags=[level])
    result = bandsaw(example, cwd=tmp_path)
    assert result.stdout == f"The sum is {10_000 * sum(range(1000))}\n"
    first = next(line for line in result.stderr.splitlines() if "→" in line)
    assert re.search(r"40\.0 MB.* fill_and_sum\.c:\d+ fill +→ +fill_and_sum\.c:\d+ sum", first)
    assert "bandsaw " in result.stderr.split("→")[-1], "the next command is missing"
    assert (tmp_path / "bandsaw.data").exists()


def test_one_core_is_enough(tmp_path):
    core = min(os.sched_getaffinity(0))
    run("taskset", "-c", core, BANDSAW, seed(), 5_000_000, cwd=tmp_path)
    rows = Profile(tmp_path / "bandsaw.data").rows("flow")
    assert only(rows, **FILL_TO_SUM)["bytes"] == 4 * 5_000_000


def test_a_program_without_debug_information_is_shown_by_function(tmp_path):
    program = shutil.copy(seed(), tmp_path)
    run("strip", "--strip-debug", program)
    profile = record(program, tmp_path, arguments=[COUNT])
    rows = profile.rows("flow", "--by", "function")
    row = only(rows, writer_function="fill", reader_function="sum")
    assert (row["bytes"], row["writer_file"]) == (4 * COUNT, None)
    advice = [line for line in profile.result.stderr.splitlines() if re.search(r"\s-g\b", line)]
    assert len(advice) == 1


@pytest.mark.parametrize("options, shown", [([], True), (["--no-source"], False)])
def test_source_text_is_stored_unless_refused(options, shown, tmp_path):
    profile = record(seed(), tmp_path, *options, arguments=[COUNT])
    assert (b"total += values[i];" in profile.path.read_bytes()) == shown
    assert ("total += values[i];" in profile.text("flow")) == shown


def test_data_and_environment_are_not_stored(tmp_path):
    environment = {**os.environ, "PRIVATE": "a-private-variable"}
    profile = record("cat", tmp_path, input="some-private-data", env=environment)
    assert profile.result.stdout == "some-private-data"
    assert b"-private-" not in profile.path.read_bytes()


def test_the_program_keeps_its_arguments_streams_and_status(tmp_path):
    script = 'read -r line; printf "%s|" "$line" "$@"; echo complaint >&2; exit 42'
    arguments = ["-c", script, "name", "--help", "", "two words"]
    result = record("sh", tmp_path, arguments=arguments, input="typed\n", status=42).result
    assert result.stdout == "typed|--help||two words|"
    assert "complaint\n" in result.stderr


def test_a_fatal_signal_is_raised_again(tmp_path):
    profile = record("sh", tmp_path, arguments=["-c", "kill -TERM $$"], status=-signal.SIGTERM)
    assert total(profile.rows("flow"), "bytes") == profile.summary()["bytes_read"] > 0


def test_the_replaced_profile_is_kept(tmp_path):
    for count in (100, 200):
        profile = record(seed(), tmp_path, arguments=[count])
    assert only(profile.rows("flow"), **FILL_TO_SUM)["bytes"] == 4 * 200
    assert only(Profile(tmp_path / "bandsaw.data.old").rows("flow"), **FILL_TO_SUM)["bytes"] == 400
    assert sorted(os.listdir(tmp_path)) == ["bandsaw.data", "bandsaw.data.old"]


def test_the_output_name_is_expanded(tmp_path):
    result = bandsaw(
        "record", "-o", "run.%q{RANK}.%p.%%", "sh", "-c", "echo $$",
        cwd=tmp_path, env={**os.environ, "RANK": "7"},
    )
    assert os.listdir(tmp_path) == [f"run.7.{int(result.stdout)}.%"]


EARLY_ERRORS = {
    "missing program": (["./absent"], 127, "absent"),
    "program not on the path": (["record", "absent-program"], 127, "absent-program"),
    "program without permission": (["./plain"], 126, "plain"),
    "folder as program": (["./folder"], 126, "folder"),
    "no program": (["record"], 125, "program"),
    "output in no folder": (["-o", "absent/profile", "touch", "ran"], 125, "absent"),
    "folder as output": (["-o", "folder", "touch", "ran"], 125, "folder"),
    "unset variable in output": (["-o", "%q{UNSET_NAME}", "touch", "ran"], 125, "UNSET_NAME"),
    "unknown option": (["--bogus", "touch", "ran"], 125, "--bogus"),
    "unknown analysis": (["--analyses", "flow,bogus", "touch", "ran"], 125, "bogus"),
    "unknown Valgrind option": (["--valgrind-option=--bogus", "touch", "ran"], 125, "--bogus"),
}


@pytest.mark.parametrize("arguments, status, named", EARLY_ERRORS.values(), ids=EARLY_ERRORS.keys())
def test_a_mistake_gets_one_message_before_the_run(arguments, status, named, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "plain").write_text("text\n")
    result = bandsaw(*arguments, cwd=tmp_path, status=status)
    assert result.stdout == ""
    assert result.stderr.count("bandsaw:") == 1 and named in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["folder", "plain"]
