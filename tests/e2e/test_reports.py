"""What all reports share: options, the JSON and CSV forms, and text that fits and stays text."""

import csv
import io
import os
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness import GCC, PROGRAMS, ROOT, bandsaw, build, only, record, run, select

SOURCE = "reports/ledger.c"
TOOLCHAIN = GCC.using("-O0", "-static")

PLACE = "file line function binary binary_offset"
ENDS = " ".join(f"{end}_{key}" for end in ("writer", "reader") for key in f"{PLACE} via".split())
FLOW = f"{ENDS} bytes local_bytes"
ACCESSES = "reads writes bytes_read bytes_written"
LINES = f"{PLACE} executions instructions {ACCESSES}"
DATA = f"kind name type type_inferred {ACCESSES}"
ALIGN = "access size alignment misaligned count line_splits page_splits file line function"
CACHE = (
    f"{PLACE} i1_misses d1_read_misses d1_write_misses ll_instruction_misses ll_read_misses "
    "ll_write_misses cycles"
)
DEAD = f"{PLACE} via bytes_written dead_bytes local_bytes left_at_exit"

# The keys that scripts may rely on.
KEYS = {
    "flow": FLOW,
    "flow --by function": f"{FLOW} unique_bytes",
    "flow --by file": FLOW,
    "flow --by thread": f"{FLOW} unique_bytes writer_thread reader_thread",
    "flow --by data": f"{FLOW} name",
    "lines": LINES,
    "lines --by function": LINES,
    "lines --by file": LINES,
    "calls": "function file calls instructions inclusive_instructions",
    "calls --by arc": "caller callee file line calls",
    "data": f"{DATA} site_file site_line blocks peak_bytes",
    "data --by type": DATA,
    "data --by field": f"{DATA} field offset size",
    "data --by line": f"{DATA} file line field address_min address_max stride",
    "align": ALIGN,
    "align --by line": ALIGN,
    "align --by function": ALIGN,
    "cache": CACHE,
    "cache --by function": CACHE,
    "cache --by file": CACHE,
    "cache --by object": CACHE,
    "dead": DEAD,
    "dead --by function": DEAD,
    "copies": f"{PLACE} via bytes_copied dead_bytes recopied_bytes source_line reader_line",
}
VIEWS = [name for name in KEYS if " " not in name]
TEXTS = ["annotate", "report summary", *(f"report {name}" for name in KEYS)]


@pytest.fixture(scope="module")
def program():
    return build(SOURCE, toolchain=TOOLCHAIN)


@pytest.fixture(scope="module")
def profile(program, tmp_path_factory):
    return record(program, tmp_path_factory.mktemp("reports"), "--analyses", "all")


def show(profile, command, *options, columns=200, **run_options):
    environment = {**os.environ, "COLUMNS": str(columns)}
    return bandsaw(*command.split(), "-i", profile, *options, env=environment, **run_options)


def csv_rows(profile, name, *options):
    text = show(profile, f"report {name}", "--format", "csv", *options, text=False).stdout
    return list(csv.DictReader(io.StringIO(text.decode(), newline="")))


@pytest.mark.parametrize("name", KEYS)
def test_json_has_the_promised_keys_and_csv_the_same_rows(profile, name):
    report = profile.report(*name.split())
    assert report["version"] == 1
    assert report["command"].endswith("ledger")
    assert "counts" in report["settings"]["analyses"]
    assert report["totals"] and report["rows"]

    table = csv_rows(profile, name)
    assert len(table) == len(report["rows"])
    for row, cells in zip(report["rows"], table):
        assert set(KEYS[name].split()) <= set(row)
        assert list(row) == list(cells)
        for key, value in row.items():
            if isinstance(value, float):
                assert float(cells[key]) == value
            elif isinstance(value, bool):
                assert cells[key] == str(value).lower()
            else:
                assert cells[key] == ("" if value is None else str(value))
            if value is not None and ("address" in key or key.endswith("binary_offset")):
                assert re.fullmatch("0x[0-9a-f]+", value)


def test_the_summary_has_totals_parts_and_processes(profile):
    summary = profile.summary()
    assert summary["complete"] is True and "rows" not in summary
    for key in ("instructions", *ACCESSES.split()):
        assert summary[key] == only(summary["parts"])[key] == only(summary["processes"])[key] > 0
    assert only(csv_rows(profile, "summary"))["instructions"] == str(summary["instructions"])


def test_keys_finer_than_a_row_are_null(profile, program):
    source = str(program.sources[0])
    by_function = only(profile.rows("lines", "--by", "function"), function="fill")
    assert (by_function["file"], by_function["line"]) == (source, None)
    by_file = only(profile.rows("lines", "--by", "file"), file=source)
    assert (by_file["function"], by_file["line"]) == (None, None)


@pytest.mark.parametrize("view", VIEWS)
def test_top_cuts_rows_but_not_totals(profile, view):
    whole, cut = profile.report(view), profile.report(view, "--top", 1)
    assert cut["rows"] == whole["rows"][:1]
    assert cut["totals"] == whole["totals"]


@pytest.mark.parametrize("view", VIEWS)
def test_every_key_sorts(profile, view):
    for key in profile.rows(view, "--top", 1)[0]:
        values = [row[key] for row in profile.rows(view, "--sort", key, "--focus", "ledger.c")]
        known = [value for value in values if value is not None]
        if "address" in key or key.endswith("binary_offset"):
            known = [int(value, 16) for value in known]
        assert known in (sorted(known), sorted(known, reverse=True)), key


def test_amounts_sort_downwards(profile):
    rows = profile.rows("lines", "--sort", "executions", "--focus", "sum")
    assert [row["executions"] for row in rows][:2] == [1001, 1000]


def test_focus_and_ignore_split_the_rows(profile):
    everything = profile.rows("flow")
    focused, others = (profile.rows("flow", option, "s?m") for option in ("--focus", "--ignore"))
    assert focused == [
        row for row in everything if "sum" in (row["writer_function"], row["reader_function"])
    ]
    assert others == [row for row in everything if row not in focused]


def test_patterns_match_files_and_binaries(profile):
    everything = profile.rows("lines")
    for pattern in ("ledger.c", "*.c", "reports/led*.c", PROGRAMS / SOURCE):
        assert profile.rows("lines", "--focus", pattern) == select(everything, file=SOURCE)
    assert profile.rows("lines", "--focus", "ledger") == everything
    both = profile.rows("calls", "--focus", "fill", "--focus", "sum")
    assert {row["function"] for row in both} == {"fill", "sum"}


def test_a_line_as_reports_show_it_is_a_pattern(profile, program):
    for view, marker in (("lines", "sum"), ("calls --by arc", "call")):
        line = program.line(marker)
        assert only(profile.rows(*view.split(), "--focus", f"ledger.c:{line}"))["line"] == line


@pytest.mark.parametrize("view", ["summary", *VIEWS])
def test_a_pattern_that_matches_nothing_draws_a_warning(profile, view):
    assert "'absent' matches nothing" in show(profile, f"report {view}", "--focus", "absent").stderr


def test_the_warning_says_when_a_function_exists_only_inlined(profile):
    assert "only inlined" in show(profile, "report calls", "--focus", "doubled").stderr
    assert show(profile, "report lines", "--focus", "doubled").stderr == ""


def test_processes_are_summed_or_chosen(program, tmp_path):
    profile = record(program, tmp_path, "--analyses", "counts", arguments=["fork"])

    def sums(*options):
        return only(profile.rows("calls", *options), function="sum")["calls"]

    pids = [process["pid"] for process in profile.summary()["processes"]]
    assert sorted(sums("--process", pid) for pid in pids) == [1, 2]
    assert sums() == sums("--process", "led*") == 3
    assert "--analyses counts,flow" in show(profile, "report flow", status=1).stderr


@pytest.mark.parametrize(
    "command, status, words",
    [
        ("report flows", 2, "the views are summary, flow"),
        ("report other.data", 2, "-i FILE"),
        ("report calls --by line", 2, "function, arc"),
        ("report lines --sort size", 2, "executions"),
        ("report --top many", 2, "--top"),
        ("report --format xml", 2, "text, csv or json"),
        ("report --colour", 2, "--help"),
        ("report lines --ll-miss-cycles 5", 2, "not of lines"),
        ("report --part 3", 1, "no part '3'"),
        ("report --process other", 1, "no process 'other'"),
        ("annotate absent", 1, "no file or function matches"),
        ("annotate --context -1", 2, "--context"),
    ],
)
def test_mistakes_get_one_line_with_the_remedy(profile, command, status, words):
    result = show(profile, command, status=status)
    assert words in result.stderr and result.stderr.count("\n") == 1
    assert result.stdout == ""


def test_lost_output_is_a_failure(profile):
    with open("/dev/full", "w") as full:
        assert "No space" in show(profile, "report lines", stdout=full, status=1).stderr


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_text_fits_the_terminal(profile, columns):
    for command in TEXTS:
        lines = show(profile, command, columns=columns).stdout.split("\n")
        # A command to type is never cut.
        assert max(len(line) for line in lines if " -i " not in line) <= columns, command


def test_calls_of_a_function_list_its_callers_and_callees(profile, program):
    callers = profile.text("calls", "--focus", "sum").partition("Callers of")[2]
    assert re.search(rf"\n +1 .* main +ledger.c:{program.line('call')} +sum\(\);", callers)
    callees = profile.text("calls", "--focus", "main").partition("Callees of")[2]
    assert " fill " in callees and " sum " in callees


def annotated(profile, marker, *options):
    """The lines of `annotate` that show a marked line of the source."""
    text = show(profile, "annotate", *options, columns=300).stdout
    return [line for line in text.split("\n") if marker in line]


def test_annotate_shows_executions_bytes_and_partners(profile, program):
    [line] = annotated(profile, "@sum")
    assert re.match(rf" *1,000 .* 4.00 kB .* {program.line('sum')} +sink = entries", line)
    assert re.search(rf"\b{program.line('fill')} fill .*entries\[\].debit", line)


def test_annotate_folds_cold_lines_and_takes_names(profile):
    assert not annotated(profile, "@cold")
    for options in (["--all"], ["unused"]):
        assert annotated(profile, "@cold", *options)[0].split()[0] == "0"
    assert annotated(profile, "@fill", "ledger.c") and not annotated(profile, "@fill", "sum")


def test_the_recorded_source_outlives_its_file(tmp_path):
    source = tmp_path / "ledger.c"
    shutil.copy(PROGRAMS / SOURCE, source)
    profile = record(build(source, toolchain=TOOLCHAIN), tmp_path)
    for change in (lambda: source.write_text("edited\n" * 100), source.unlink):
        change()
        for command in ("annotate", "report flow", "report lines"):
            text = show(profile, command).stdout
            assert "sink = entries[i].debit;" in text and "edited" not in text


def test_without_source_the_counts_remain(program, tmp_path):
    text = show(record(program, tmp_path, "--no-source"), "annotate").stdout
    assert re.search(rf"1,000 .* {program.line('sum')}\b", text)
    assert "does not hold" in text and "sink =" not in text


AWKWARD_FOLDER = 'a "b", 100%s é\n\x1b[31m'
AWKWARD_NAME = "=cmd|' /C calc'!A0\x1b[2J"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Source with a byte order mark, CR, CRLF and Latin-1; odd paths, symbols and arguments."""
    folder = tmp_path_factory.mktemp("awkward") / AWKWARD_FOLDER
    folder.mkdir()
    text = (PROGRAMS / SOURCE).read_bytes().replace(b"@sum", b"@sum caf\xe9 %n </script> \x1b[2J")
    text = text.replace(b"\n", b"\r", 3).replace(b"\n", b"\r\n")
    (folder / "ledger.c").write_bytes(b"\xef\xbb\xbf" + text)
    (folder / "odd.c").write_text("__attribute__((constructor)) void odd(void) {}\n")
    run(GCC.cc, "-c", "odd.c", cwd=folder)
    run("objcopy", f"--redefine-sym=odd={AWKWARD_NAME}", "odd.o", cwd=folder)
    run(GCC.cc, *TOOLCHAIN.flags, "ledger.c", "odd.o", "-o", "a b", cwd=folder)
    arguments = ["z" * 10000, "two\nlines\x1b[2J", os.fsdecode(b"caf\xe9")]
    return record(folder / "a b", folder.parent, "--analyses", "all", arguments=arguments)


def test_awkward_text_cannot_steer_a_terminal(awkward):
    assert "\x1b" not in awkward.result.stderr
    for command in [*TEXTS, "annotate --all", "report calls --top all"]:
        text = show(awkward, command, text=False).stdout.decode()
        assert not re.search("[\x00-\x09\x0b-\x1f\ufeff]|x0d|ufeff", text), command
    [line] = annotated(awkward, "@sum")
    assert line.split()[0] == "3,000"  # the arguments make it fork
    assert "caf\ufffd %n </script> \\x1b[2J */" in line


def test_awkward_text_stays_text_in_json_and_csv(awkward):
    rows = awkward.rows("calls")
    assert only(rows, function="fill")["file"].endswith(f"/{AWKWARD_FOLDER}/ledger.c")
    assert only(rows, function=AWKWARD_NAME)["calls"] == 1
    assert "z" * 10000 in awkward.summary()["command"]

    table = csv_rows(awkward, "calls")
    assert len(table) == len(rows)
    assert only(table, function="'" + AWKWARD_NAME.replace("\x1b", "\\x1b"))["calls"] == "1"
    assert AWKWARD_FOLDER.replace("\x1b", "\\x1b") in only(table, function="fill")["file"]


def test_the_manual_names_every_table_and_column(profile):
    manual = (ROOT / "docs" / "profile.md").read_text()
    with closing(sqlite3.connect(profile)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'"):
            section = manual.partition(f"### `{table}`")[2].partition("\n#")[0]
            for column in database.execute(f"PRAGMA table_info({table})"):
                assert column[1] in ("id", "part") or f"`{column[1]}`" in section, (table, column)
