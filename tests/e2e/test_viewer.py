"""The viewer, in headless Chromium: its numbers against arithmetic and the JSON reports."""

import os
import re
import shutil
import sqlite3

import pytest
from browser import Browser
from harness import GCC, Profile, bandsaw, build, only, record, run, total
from selenium.webdriver.common.keys import Keys

N = 50_000
VIEWS = ["source", "graph", "functions", "data", "alignment", "cache", "waste", "addresses"]
MARKUP = "</script><img id=injected src=x onerror=console.error(1)>'\"&amp;<!--"


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.quit()


@pytest.fixture(scope="module")
def program():
    return build("viewer/stages.c", toolchain=GCC.using("-O0"), flags=["-pthread"])


@pytest.fixture(scope="module")
def profile(program, tmp_path_factory):
    return record(program, tmp_path_factory.mktemp("viewer"), "--analyses", "all")


def write_page(profile, *options):
    path = profile.path.with_suffix(f".{len(options)}.html")
    bandsaw("view", "--no-open", "-i", profile, "-o", path, *options)
    return path


@pytest.fixture(scope="module")
def page(profile):
    return write_page(profile)


@pytest.fixture(scope="module")
def at(program):
    """The key of a marked line, as links have it."""
    return lambda marker: f"stages.c:{program.line(marker)}"


def altered(profile, folder, sql, *values):
    """A copy of the profile, changed by SQL statements."""
    path = shutil.copy(profile, folder / "altered.data")
    with sqlite3.connect(path) as database:
        for statement in sql.split(";"):
            database.execute(statement, values[: statement.count("?")])
    database.close()
    return Profile(path)


def ribbons(browser, scope):
    """The bytes and the width on the screen of each ribbon."""
    return browser.run(
        "return [...document.querySelectorAll(arguments[0] + ' .band')].map(band =>"
        " [Number(band.dataset.bytes),"
        "  parseFloat(getComputedStyle(band).strokeWidth) * band.getScreenCTM().a])",
        scope,
    )


def assert_widths_follow_the_legend(browser, scope):
    sample = browser.one("footer .scale rect")
    scale = float(sample.get_attribute("height")) / int(sample.get_attribute("data-bytes"))
    drawn = ribbons(browser, scope)
    assert drawn
    for size, width in drawn:
        assert width == pytest.approx(max(size * scale, 1), rel=0.001)


def amount(browser, selector):
    return int(browser.one(f"{selector} [data-value]").get_attribute("data-value"))


def row_at(rows, place):
    (found,) = [row for row in rows if row["places"] and place in row["places"][0].split(", ")]
    return found


def assert_adds_up(rows, key, expected):
    assert only(rows, kind="total")[key] == expected
    assert sum(row[key] for row in rows if row["kind"] != "total") == expected


def shown_bytes(rows):
    return total(rows, "bytes") - total(rows, "local_bytes")


def test_opens_on_the_largest_flow_in_its_source(browser, page, at):
    browser.open(page)
    assert amount(browser, ".story") == 8 * N
    story = browser.text(".story")
    assert at("wide") in story and at("mix") in story and "wide[]" in story
    line = browser.one(".line", "mixed[i] = wide[i] + narrow[i];").rect
    window = browser.one(".lines").rect
    assert window["y"] <= line["y"] <= window["y"] + window["height"] - line["height"]
    assert 8 * N in dict(ribbons(browser, ".ribbons .in"))
    assert_widths_follow_the_legend(browser, ".ribbons")


def test_ribbons_of_a_line_are_as_wide_as_its_bytes(browser, page, profile, program, at):
    browser.open(page)
    browser.click(".line", "mixed[i] = wide[i] + narrow[i];")
    assert browser.state["at"] == at("mix")
    widths = dict(ribbons(browser, ".ribbons .in"))
    assert set(widths) == {8 * N, 4 * N}
    assert widths[8 * N] == pytest.approx(2 * widths[4 * N])
    assert_widths_follow_the_legend(browser, ".ribbons")

    flows = profile.rows("flow")
    line = {"reader_file": "stages.c", "reader_line": program.line("mix")}
    assert amount(browser, ".side.in h2") == 12 * N
    assert amount(browser, ".side.in .locals") == total(flows, "local_bytes", **line)
    written = total(flows, "bytes", writer_file="stages.c", writer_line=program.line("mix"))
    assert amount(browser, ".side.out h2") == written >= 2 * N


def test_a_click_on_a_ribbon_follows_it_and_back_returns(browser, page, at):
    browser.open(page, f"view=source&at={at('mix')}")
    browser.actions().move_to_element(browser.one(f".band[data-bytes='{4 * N}']")).click().perform()
    browser.settle()
    assert browser.state["at"] == at("narrow")
    assert "narrow[i] = i;" in browser.text(".line.selected")
    assert "narrow[]" in browser.text(".story")
    browser.back()
    assert "mixed[i] =" in browser.text(".line.selected")
    browser.click(".side.out .card", "via memcpy")
    assert browser.state["at"] == at("copy")


def test_keys_follow_flows_and_switch_views(browser, page, at):
    browser.open(page, f"view=source&at={at('mix')}")
    for key, marker in [
        (Keys.RIGHT, "copy"),
        (Keys.RIGHT, "drain"),
        (Keys.LEFT, "copy"),
        (Keys.LEFT, "mix"),
        (Keys.LEFT, "wide"),
        (Keys.DOWN, "narrow"),
    ]:
        browser.press(key)
        assert browser.state["at"] == at(marker)
    browser.press("3")
    assert "fill" in only(browser.rows("functions"), selected=True)["text"]
    browser.press(Keys.ESCAPE)
    assert browser.state == {"view": "functions"}
    browser.press("?")
    assert browser.one("dialog").is_displayed()


def test_the_flow_table_adds_up_to_the_report(browser, page, profile):
    browser.open(page)
    browser.press("t")
    assert_adds_up(browser.rows("flows"), "weight", shown_bytes(profile.rows("flow")))
    browser.click(".more")
    assert_adds_up(browser.rows("flows"), "weight", shown_bytes(profile.rows("flow")))


def test_locals_are_drawn_on_request(browser, profile):
    browser.open(write_page(profile, "--locals"))
    browser.press("t")
    assert_adds_up(browser.rows("flows"), "weight", profile.summary()["bytes_read"])
    assert browser.text(".badge") == "--locals"


def test_graph(browser, page, profile, at):
    browser.open(page)
    browser.click(".tabs a", "Graph")
    assert 12 * N in dict(ribbons(browser, ".graph"))
    assert_widths_follow_the_legend(browser, ".graph")
    browser.click(".node", "mix")
    assert browser.rows("flows")[0]["weight"] == 12 * N
    browser.click(".aside a", "Show the source")
    assert "mixed[i] =" in browser.text(".lines .selected .meter.in:has(.amount) ~ code")

    browser.click(".tabs a", "Graph")
    browser.click(".chooser a", "File")
    assert "stages.c" in browser.text(".node.selected")
    browser.click(".chooser a", "Thread")
    row = only(profile.rows("flow", "--by", "thread"), writer_thread=1, reader_thread=2)
    assert browser.rows("flows")[0]["weight"] == shown_bytes([row]) >= 2 * N
    assert_widths_follow_the_legend(browser, ".graph")


def test_functions_sort_and_show_callers_and_callees(browser, page, profile, program, at):
    browser.open(page, "view=functions")
    calls = profile.rows("calls")
    rows = browser.rows("functions")
    assert_adds_up(rows, "instructions", profile.summary()["instructions"])
    assert row_at(rows, "mix")["instructions"] == only(calls, function="mix")["instructions"]

    browser.click("th button", "With callees")
    inclusive = [row["inclusive_instructions"] for row in browser.rows("functions")[:20]]
    assert inclusive == sorted((row["inclusive_instructions"] for row in calls), reverse=True)[:20]
    browser.one("[data-name=functions] tr:has([title^='mix,']) td").click()
    browser.settle()
    assert row_at(browser.rows("callers"), "main")["calls"] == 1
    browser.click("[data-name=callers] a", "main")
    assert row_at(browser.rows("callees"), "fill")["calls"] == 1

    browser.click(".chooser a", "Line")
    row = row_at(browser.rows("counts"), at("mix"))
    assert (row["executions"], row["bytes_written"]) == (N, 2 * N)


def test_an_inlined_line_selects_the_function_that_holds_it(browser, page, at):
    browser.open(page, f"view=functions&at={at('odd')}")
    assert only(browser.rows("functions"), selected=True)["places"] == ["main, stages.c"]
    assert browser.text(".inlined").startswith("misalign was inlined")


def test_long_names_are_shortened_and_kept_in_full(browser, profile, tmp_path):
    names = {
        "fill": ("std::vector<int> a::b::pool<x::y<2> >::get<c::d>(e::f&) const", "pool::get"),
        "mix": ("a::f(b::c)::{lambda()#1}::operator()() const", "f(b::c)::{lambda()#1}"),
    }
    rename = "UPDATE functions SET name = '{}' WHERE name = '{}'"
    sql = ";".join(rename.format(name, old) for old, (name, _) in names.items())
    browser.open(write_page(altered(profile, tmp_path, sql)))
    for link, (name, short) in zip(browser.all(".story > .place"), names.values(), strict=True):
        assert link.get_attribute("title").startswith(name)
        assert link.get_attribute("textContent").startswith(f"{short}stages.c:")


def test_data_shows_a_struct_as_a_heat_map(browser, page, profile, at):
    browser.open(page, f"view=data&at={at('value')}")
    assert_adds_up(browser.rows("objects"), "reads", total(profile.rows("data"), "reads"))
    assert "struct item" in browser.text(".facts")
    rows = browser.rows("members")
    rows = [row for row in rows if row["kind"] == "row" and "reads" in row]
    flag, union, _, _, unused = [(row["reads"], row["writes"]) for row in rows]
    assert (flag, union, unused) == ((0, 1000), (3000, 1000), (0, 0))
    assert len(browser.all(".member .untouched")) == 1
    whole = browser.one(".bytes").rect["width"]
    assert browser.one(".bytes .padding").rect["width"] == pytest.approx(whole * 7 / 24, abs=1)
    assert "unused" in browser.text(".bytes .untouched")

    browser.click("[data-name=members] .name", "as")
    uses = browser.rows("uses")
    assert row_at(uses, at("read-value"))["reads"] == 3000
    assert_adds_up(uses, "writes", 1000)


def test_alignment(browser, page, profile, at):
    browser.open(page, "view=alignment")
    cells = [int(cell.get_attribute("data-value")) for cell in browser.all(".grid a")]
    rows = profile.rows("align")
    assert sum(cells) == total(rows, "count")
    cell = browser.one(".grid a.misaligned[data-focus='write,4,1']")
    expected = total(rows, "count", access="write", size=4, alignment=1)
    assert int(cell.get_attribute("data-value")) == expected
    cell.click()
    browser.settle()
    assert row_at(browser.rows("lines"), at("odd"))["count"] == 70_000


@pytest.mark.parametrize("by", ["line", "function", "file", "object"])
def test_cache(browser, page, profile, by):
    browser.open(page, "view=cache")
    browser.click(".chooser a", by.title())
    expected, rows = profile.rows("cache", "--by", by), browser.rows("misses")
    for key in ("cycles", "d1_read_misses", "ll_write_misses"):
        assert_adds_up(rows, key, total(expected, key))
        assert rows[0][key] == expected[0][key]


def test_copies_and_dead_bytes(browser, page, profile, at):
    browser.open(page, "view=waste")
    copies, dead = browser.rows("copies"), browser.rows("dead")
    assert row_at(copies, at("copy"))["bytes_copied"] == 2 * N
    assert row_at(dead, at("odd"))["weight"] == 4 * (70_000 - 1)
    assert row_at(dead, at("flag"))["weight"] == 1000
    assert "freed" in row_at(dead, at("flag"))["text"]
    assert_adds_up(dead, "bytes_written", total(profile.rows("dead"), "bytes_written"))
    browser.click("th button", "Left at exit")
    assert row_at(browser.rows("dead"), at("wasted"))["left_at_exit"] == N


def test_addresses(browser, page, profile):
    browser.open(page, "view=addresses")
    with sqlite3.connect(profile) as database:
        reads, writes = database.execute(
            "SELECT sum(reads), sum(writes) FROM timeline"
        ).fetchone()
    assert_adds_up(browser.rows("ranges"), "reads", reads)
    assert_adds_up(browser.rows("ranges"), "writes", writes)
    count_colours = """
        const canvas = document.querySelector("canvas");
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Set(new Uint32Array(data.buffer)).size;
    """
    assert browser.run(count_colours) > 3
    assert browser.one(".object-band", "wide[]")

    plot = browser.one(".plot")
    browser.actions().drag_and_drop_by_offset(plot, 150, 150).perform()
    browser.settle()
    assert only(browser.rows("ranges"), kind="total")["reads"] < reads
    browser.press("0")
    assert "zoom" not in browser.state


def test_search(browser, page, at):
    browser.open(page)
    browser.press("/", "total += copy", Keys.ENTER)
    assert browser.state["at"] == at("drain")
    browser.press("/", "narrow[]", Keys.ENTER)
    assert "narrow[]" in only(browser.rows("objects"), selected=True)["text"]
    browser.press("/", "no such thing")
    assert browser.text(".results") == "Nothing matches."


def test_light_and_dark(browser, page):
    def is_dark():
        red, *_ = re.findall(r"\d+", browser.one("body").value_of_css_property("background-color"))
        return int(red) < 128

    browser.prefer("dark")
    browser.open(page)
    assert is_dark()
    browser.press("d")
    assert not is_dark()
    browser.prefer("light")
    browser.open(page)
    assert not is_dark()


def test_parts_and_processes(browser, program, tmp_path):
    profile = record(program, tmp_path, "--dump-after", "mix", arguments=["fork"])
    browser.open(write_page(profile), "view=functions")

    def check(*options):
        expected = profile.summary(*options)["instructions"]
        assert_adds_up(browser.rows("functions"), "instructions", expected)

    check()
    browser.click("#part option", "The whole run")
    check("--part", "all")
    for process in profile.summary("--part", "all")["processes"]:
        browser.click("#process option", f"{process['pid']}:")
        check("--part", "all", "--process", process["pid"])


def test_a_view_whose_analysis_was_off_names_the_option(browser, program, tmp_path):
    browser.open(write_page(record(program, tmp_path, "--analyses", "align")))
    assert browser.state.get("view", "alignment") == "alignment" and browser.all(".grid")
    needs = ["flow", "flow", "counts", "data", None, "cache", "transfer", "data"]
    for key, analysis in enumerate(needs, 1):
        browser.press(str(key))
        if analysis:
            assert f"--analyses align,{analysis}" in browser.text(".notice")


def test_markup_stays_text(browser, profile, tmp_path):
    columns = ["functions.name", "files.path", "objects.name", "types.name", "fields.name"]
    columns += ["places.via", "processes.command"]
    sql = ";".join("UPDATE {0} SET {1} = {1} || ?".format(*each.split(".")) for each in columns)
    sql += ";UPDATE settings SET value = ? WHERE key = 'command'"
    browser.open(write_page(altered(profile, tmp_path, sql, MARKUP)))
    assert browser.text(".command") == MARKUP
    assert '<b id="injected">bold</b> &amp;' in browser.one(".line", "wide[i] = i").text
    for key, view in enumerate(VIEWS, 1):
        browser.press(str(key))
        assert browser.state["view"] == view
        assert not browser.all("#injected, img")
        assert "<!--" in browser.text("main")


def test_links_to_nothing_show_the_defaults(browser, page):
    browser.open(page)
    for view in [*VIEWS, "other"]:
        nothing = "at=x&object=x&member=x&by=x&sort=x&part=9&zoom=x&cell=%"
        browser.run("location.hash = arguments[0]", f"view={view}&{nothing}")
        browser.settle()
        assert browser.all("main .panel")


def test_a_huge_profile_is_capped_and_still_adds_up(browser, profile, tmp_path):
    sql = """
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
        INSERT INTO places (id, binary, function, file, line, host, own)
        SELECT 1000000 + i, binary, function, file, 1000 + i, host, 1
        FROM n, (SELECT * FROM places WHERE own AND line AND via IS NULL LIMIT 1);
        INSERT INTO flows (part, writer, reader, reader_thread, bytes, local_bytes)
        SELECT (SELECT id FROM parts), a.id, b.id, 1, 1000000 + a.id + b.id, 0
        FROM places a, places b WHERE a.id > 1000000 AND b.id > 1000000
    """
    page = write_page(altered(profile, tmp_path, sql))
    assert page.stat().st_size < 20_000_000
    browser.open(page, "view=source&at=stages.c:1300")
    into_line = sum(3_000_000 + writer + 300 for writer in range(1, 601))
    assert amount(browser, ".side.in h2") == into_line
    assert sum(size for size, _ in ribbons(browser, ".ribbons .in")) == into_line
    assert browser.all(".side.in .card.remainder")

    browser.press(Keys.ESCAPE, "t")
    added = 600 * 600 * 3_000_000 + 2 * 600 * sum(range(601))
    assert_adds_up(browser.rows("flows"), "weight", shown_bytes(profile.rows("flow")) + added)


def test_the_page_is_opened_only_on_a_desktop(profile, tmp_path):
    opener, opened = tmp_path / "xdg-open", tmp_path / "opened"
    opener.write_text('#!/bin/sh\necho "$1" >opened\n')
    opener.chmod(0o755)
    os.mkfifo(opened)
    for name, display, options in [("a", "", []), ("b", ":9", ["--no-open"]), ("c d", ":9", [])]:
        environment = {"PATH": str(tmp_path), "DISPLAY": display}
        result = bandsaw("view", "-i", profile, "-o", name, *options, cwd=tmp_path, env=environment)
        assert ("open it in a browser" in result.stderr) == (name != "c d")
    assert run("cat", opened).stdout == (tmp_path / "c d").as_uri() + "\n"


def test_the_profile_is_never_overwritten(profile):
    before = profile.path.read_bytes()
    assert "profile" in bandsaw("view", "-i", profile, "-o", profile, status=None).stderr
    assert profile.path.read_bytes() == before
