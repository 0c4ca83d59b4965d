"""Every command that reads a profile refuses a bad one clearly, and writes nothing."""

import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from harness import GCC, Profile, bandsaw, build, record

VIEWS = "summary flow lines calls data align cache copies dead".split()
FORMATS = "callgrind cachegrind cachegrind-data lcov dot".split()
COMMANDS = [
    *(f"report {view} -i bad" for view in VIEWS),
    *(f"export --format {name} -o out -i bad" for name in FORMATS),
    "annotate -i bad",
    "view --no-open -o out -i bad",
    "diff good bad",
    "diff flow bad good",
    "merge -o out good bad",
]


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    program = build("compare/sum.c", toolchain=GCC.using("-O1", "-static"))
    return record(program, tmp_path_factory.mktemp("good"), "--analyses", "all")


@pytest.fixture
def bad(good, tmp_path):
    """A copy to spoil, beside one named good."""
    shutil.copy(good, tmp_path / "good")
    return shutil.copy(good, tmp_path / "bad")


def run_sql(script):
    def spoil(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)

    return spoil


def rewrite(change):
    return lambda path: path.write_bytes(change(path.read_bytes()))


def replace_with(make):
    def spoil(path):
        path.unlink()
        make(path)

    return spoil


def root_page(path):
    """The size of a page, and the number of the one at the root of the table of places."""
    with closing(sqlite3.connect(path)) as database:
        (size,) = database.execute("PRAGMA page_size").fetchone()
        (row,) = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'places'")
    return size, row[0]


def overwrite_root_page(path):
    size, root = root_page(path)
    with open(path, "r+b") as file:
        file.seek((root - 1) * size)
        file.write(b"\xff" * size)


def repeat_pages(path):
    """Puts eight pages above a table, each with 50 pointers to the next: 50 ** 8 copies of it."""
    size, root = root_page(path)
    data = bytearray(path.read_bytes())
    at_root = slice((root - 1) * size, root * size)
    page = data[at_root]
    for _ in range(8):
        data += page
        child = len(data) // size
        cells = struct.pack(">IB", child, 1) * 49
        start = size - len(cells)
        header = struct.pack(">BHHHBI49H", 5, 0, 49, start, 0, child, *range(start, size, 5))
        page = header.ljust(start, b"\0") + cells
    data[at_root] = page
    struct.pack_into(">I", data, 28, len(data) // size)
    path.write_bytes(data)


ENDLESS = "WITH RECURSIVE n(part) AS (SELECT 1 UNION ALL SELECT part FROM n) SELECT * FROM n"
FAULTS = {
    "missing": (os.unlink, "No such file"),
    "folder": (replace_with(os.mkdir), "not a regular file"),
    "pipe": (replace_with(os.mkfifo), "not a regular file"),
    "empty": (rewrite(lambda data: b""), "empty"),
    "text": (rewrite(lambda data: b"events: Ir\n" * 500), "not a Bandsaw profile"),
    "other database": (replace_with(run_sql("CREATE TABLE t (x)")), "not a Bandsaw profile"),
    "only a header": (rewrite(lambda data: data[:100]), "truncated"),
    "a page short": (rewrite(lambda data: data[:-4096]), "truncated"),
    "a byte short": (rewrite(lambda data: data[:-1]), "truncated"),
    "overwritten page": (overwrite_root_page, "damaged"),
    "repeated pages": (repeat_pages, "more rows than the file can hold"),
    "newer": (run_sql("PRAGMA user_version = 99"), "newer Bandsaw"),
    "endless view": (run_sql(f"DROP TABLE flows; CREATE VIEW flows AS {ENDLESS}"), "schema"),
    "trigger": (run_sql("CREATE TRIGGER t INSERT ON parts BEGIN SELECT 1; END"), "schema"),
    "computed column": (run_sql("ALTER TABLE files ADD x AS (zeroblob(1e9))"), "schema"),
    "missing table": (run_sql("DROP TABLE places"), "schema"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_refusal(bad, fault):
    spoil, words = FAULTS[fault]
    spoil(bad)
    before = sorted(os.listdir(bad.parent))
    for command in COMMANDS:
        result = bandsaw(*command.split(), cwd=bad.parent, status=1)
        assert result.stdout == "" and result.stderr.count("\n") == 1, command
        assert "bad" in result.stderr and words in result.stderr, command
        assert sorted(os.listdir(bad.parent)) == before, command


def test_a_reworded_comment_in_the_schema_is_no_fault(good, bad):
    reword = "UPDATE sqlite_schema SET sql = replace(sql, '-- ', '  -- in other words: ')"
    run_sql(f"PRAGMA writable_schema = ON; {reword}")(bad)
    assert b"in other words" in bad.read_bytes()
    assert Profile(bad).rows("flow") == good.rows("flow")


@pytest.mark.parametrize("value", ["0", "-1", "9223372036854775807", "'text'", "x'ff00'", "1e300"])
def test_nonsense_in_every_column_crashes_nothing(bad, value):
    with closing(sqlite3.connect(bad)) as database, database:
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c"
            " WHERE t.type = 'table' AND t.name != 'settings' AND NOT c.pk"
        ).fetchall()
        for index, (table, column) in enumerate(columns):
            rows = f"rowid % 7 = {index % 7}"
            database.execute(f'UPDATE {table} SET "{column}" = {value} WHERE {rows}')
    for command in COMMANDS:
        result = bandsaw(*command.split(), cwd=bad.parent, status=None)
        assert result.returncode in (0, 1) and "CRITICAL" not in result.stderr, command


def test_no_file_is_read_because_a_profile_names_it(bad):
    secret = bad.parent / "secret.c"
    secret.write_text("swordfish\n" * 100)
    run_sql(f"UPDATE files SET path = '{secret}', text = NULL WHERE own")(bad)
    output = bad.parent / "out"
    for command in COMMANDS:
        result = bandsaw(*command.split(), cwd=bad.parent, status=None)
        assert "swordfish" not in result.stdout + result.stderr, command
        assert not output.exists() or b"swordfish" not in output.read_bytes(), command
