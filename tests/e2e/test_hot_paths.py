"""Hot code is translated again, several blocks at a time. Nothing that is counted may change."""

import pytest
from harness import build, only, record, total

TRIPS = 400_000
RARE = 50_000


@pytest.fixture(scope="module")
def hot(machine, tmp_path_factory):
    program = build("flow/hot.c", toolchain=machine)
    return program, record(program, tmp_path_factory.mktemp("hot"), "--analyses", "flow,counts")


def test_the_program_computes_what_it_should(hot):
    _, profile = hot
    early = TRIPS // 2 + TRIPS // 8
    expected = [3 * TRIPS + TRIPS // 2, TRIPS, TRIPS // RARE, 3 * early, TRIPS - TRIPS // RARE]
    assert list(map(int, profile.result.stdout.split())) == expected


@pytest.mark.parametrize(
    "marker, reads",
    [("leaf", TRIPS), ("before", TRIPS), ("after", TRIPS), ("early", TRIPS // 2 + TRIPS // 8)],
)
def test_each_read_flows_once(hot, marker, reads):
    program, profile = hot
    flow = only(profile.rows("flow"), writer_line=program.line("set"),
                reader_line=program.line(marker), reader_file=program.sources[0])
    assert flow["bytes"] == 8 * reads


@pytest.mark.parametrize("marker, writes", [("fault", TRIPS), ("late", 3 * TRIPS // 8)])
def test_each_write_counts_once(hot, marker, writes):
    program, profile = hot
    line = only(profile.rows("lines"), file=program.sources[0], line=program.line(marker))
    assert line["writes"] == writes


@pytest.mark.parametrize("function", ["leaf", "skip"])
def test_calls_in_a_path_are_counted(hot, function):
    _, profile = hot
    assert total(profile.rows("calls"), "calls", function=function) == TRIPS
