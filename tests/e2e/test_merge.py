"""`bandsaw merge`: a merged profile reports the sum of its inputs."""

import os
import shutil
import sqlite3
import subprocess
from collections import Counter

import pytest

from harness import BANDSAW, GCC, Profile, Toolchain, bandsaw, build, only, record, run

BYTES_PER_PASS = 4000


@pytest.fixture(scope="module")
def program():
    return build("compare/sum.c", toolchain=GCC.using("-O1", "-static"))


@pytest.fixture(scope="module")
def runs(program, tmp_path_factory):
    """Runs of one and two passes, and a run of another build, whose ids all differ."""
    folder = tmp_path_factory.mktemp("runs")
    other = build("compare/sum.c", toolchain=GCC.using("-O0", "-static"))
    return [
        record(it, folder, "--analyses", "all", arguments=[passes], output=f"run.{passes}")
        for it, passes in [(program, 1), (program, 2), (other, 4)]
    ]


def merge(output, *inputs, **options):
    return Profile(output, bandsaw("merge", "-o", output, *inputs, **options))


def main_flow(program, profile, *options):
    rows = profile.rows("flow", "--focus", program.sources[0].name, *options)
    return only(rows, writer_line=program.line("fill"), reader_line=program.line("sum"))["bytes"]


@pytest.mark.parametrize(
    "view, keys, measure",
    [
        ("flow", ("writer_file", "writer_line", "reader_file", "reader_line"), "bytes"),
        ("lines", ("file", "line"), "instructions"),
        ("calls", ("function",), "calls"),
        ("data", ("kind", "name"), "reads"),
        ("align", ("access", "size", "alignment"), "count"),
        ("cache", ("file", "line"), "d1_write_misses"),
        ("dead", ("file", "line"), "dead_bytes"),
    ],
)
def test_every_view_shows_the_sum(runs, tmp_path, view, keys, measure):
    def sums(*profiles):
        counter = Counter()
        for row in (row for profile in profiles for row in profile.rows(view)):
            counter[tuple(row[key] for key in keys)] += row[measure] or 0
        return +counter

    expected = sums(*runs)
    assert expected and sums(merge(tmp_path / "all", *runs)) == expected


def test_processes_stay_apart(program, runs, tmp_path):
    merged = merge(tmp_path / "all", *runs)
    pids = [process["pid"] for process in merged.summary()["processes"]]
    assert pids == [it.summary()["processes"][0]["pid"] for it in runs]
    assert main_flow(program, merged) == 7 * BYTES_PER_PASS
    assert main_flow(program, merged, "--process", pids[1]) == 2 * BYTES_PER_PASS


def test_the_ranks_of_an_mpi_job(tmp_path):
    program = build("compare/ranks.c", toolchain=Toolchain("mpicc", "mpicxx"))
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2]
    local = ["--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", 1]
    command = [BANDSAW, "record", "--analyses=flow", "-o", "run.%q{OMPI_COMM_WORLD_RANK}", program]
    assert run(*launcher, *local, *command, cwd=tmp_path).stdout == "3000\n"
    merged = merge(tmp_path / "all", tmp_path / "run.0", tmp_path / "run.1")
    pids = [process["pid"] for process in merged.summary()["processes"]]
    assert main_flow(program, merged) == 4000 + 8000
    assert [main_flow(program, merged, "--process", pids[rank]) for rank in (0, -1)] == [4000, 8000]


def test_the_output_may_be_an_input(program, runs, tmp_path):
    output = shutil.copy(runs[0], tmp_path / "all")
    assert main_flow(program, merge(output, output, runs[1])) == 3 * BYTES_PER_PASS
    assert main_flow(program, Profile(tmp_path / "all.old")) == BYTES_PER_PASS
    assert sorted(os.listdir(tmp_path)) == ["all", "all.old"]


def peak_kilobytes(*arguments):
    process = subprocess.Popen([BANDSAW, *arguments], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0
    return usage.ru_maxrss


def test_a_thousand_profiles_share_their_names_and_take_no_more_memory(program, tmp_path):
    one = record(program, tmp_path, "--analyses", "flow")
    few = peak_kilobytes("merge", "-o", tmp_path / "few", *[one] * 100)
    many = peak_kilobytes("merge", "-o", tmp_path / "many", *[one] * 1000)
    assert many < 1.25 * few
    assert main_flow(program, Profile(tmp_path / "many")) == 1000 * BYTES_PER_PASS
    few, many = (
        sqlite3.connect(tmp_path / name).execute("SELECT count(*) FROM places").fetchone()
        for name in ("few", "many")
    )
    assert few == many


@pytest.mark.parametrize(
    "options, setting",
    [(("--analyses", "flow"), "analyses"), (("--analyses", "all", "--D1=16384,4,64"), "D1")],
)
def test_unlike_runs_are_refused_and_nothing_changes(program, runs, tmp_path, options, setting):
    odd = record(program, tmp_path, *options, output="odd")
    output = shutil.copy(runs[0], tmp_path / "all")
    message = merge(output, runs[1], odd, status=1).result.stderr
    assert f"differ in {setting}" in message and str(odd) in message and str(runs[1]) in message
    assert output.read_bytes() == runs[0].path.read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["all", "odd"]


def test_a_pattern_that_catches_an_earlier_run_draws_a_warning(runs, tmp_path):
    inputs = [shutil.copy(runs[0], tmp_path / name) for name in ("run.0", "run.0.old")]
    assert "earlier runs" in merge(tmp_path / "all", *inputs).result.stderr


def test_wrong_usage(runs, tmp_path):
    assert "-o FILE" in bandsaw("merge", *runs, status=2).stderr
    assert "PROFILE" in bandsaw("merge", "-o", tmp_path / "all", status=2).stderr
    assert "cannot write" in merge(tmp_path / "no" / "all", *runs, status=1).result.stderr
