"""What `cmake --install` and the Debian package leave behind works on its own.

Both are made from a fresh clone of the last commit, which is deleted before anything runs.
"""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, bandsaw, build, only, run

AARCH64_VALGRIND = ROOT / "build" / "arm64" / "valgrind"
NOBODY = 65534

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")


@pytest.fixture(scope="module")
def site():
    """A folder that anyone can read, with an installed tree, a package and its contents."""
    with tempfile.TemporaryDirectory(prefix="bandsaw site ") as name:
        site = Path(name)
        site.chmod(0o755)
        clone = site / "clone"
        run("git", "clone", "--quiet", ROOT.as_uri(), clone)
        options = ["-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=None"]  # the quickest to compile
        if AARCH64_VALGRIND.exists():
            options.append(f"-DBANDSAW_AARCH64_VALGRIND={AARCH64_VALGRIND}")
        run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", *options, cwd=clone)
        run("cmake", "--build", "build", "--target", "package", cwd=clone)
        run("cmake", "--install", "build", "--prefix", site / "installed", cwd=clone)
        (package,) = (clone / "build").glob("bandsaw_*.deb")
        package.rename(site / "bandsaw.deb")
        shutil.rmtree(clone)
        run("dpkg-deb", "--extract", site / "bandsaw.deb", site / "unpacked")
        yield site


@pytest.fixture(params=["installed", "unpacked/usr"])
def prefix(site, request):
    return site / request.param


def test_an_ordinary_user_runs_the_main_job(site, prefix, machine):
    home = Path(tempfile.mkdtemp(dir=site))
    sources = "flow/seed_main.c", "flow/seed_fill.c", "flow/seed_sum.c"
    shutil.copy(build(*sources, toolchain=machine), home / "seed")
    user = {"cwd": home, "env": {"PATH": f"{prefix}/bin:/usr/bin:/bin"}}
    if os.getuid() == 0:
        os.chown(home, NOBODY, NOBODY)
        user.update(user=NOBODY, group=NOBODY, extra_groups=[])

    assert run("bandsaw", "./seed", 1000, **user).stdout == "499500\n"
    rows = json.loads(run("bandsaw", "report", "flow", "--format", "json", **user).stdout)["rows"]
    assert only(rows, writer_function="fill", reader_function="sum")["bytes"] == 4000
    run("bandsaw", "view", "--no-open", "-o", "page.html", **user)
    assert "</html>" in (home / "page.html").read_text()


def test_the_package_depends_on_the_libraries_that_it_loads(site):
    field = run("dpkg-deb", "--field", site / "bandsaw.deb", "Depends").stdout
    dynamic = run("readelf", "--dynamic", site / "unpacked/usr/bin/bandsaw").stdout
    libraries = re.findall(r"NEEDED.*\[(.+)\]", dynamic)
    owners = run("dpkg-query", "--search", *(f"*-linux-gnu/{name}" for name in libraries)).stdout
    host = run("dpkg", "--print-architecture").stdout.strip()
    needed = set(re.findall(rf"^([^:]+):{host}:", owners, re.MULTILINE))
    assert needed == {entry.split()[0] for entry in field.split(",")}


def test_every_command_has_a_manual_page_with_all_its_options(prefix):
    def page(name):
        environment = {**os.environ, "MANWIDTH": "400", "LC_ALL": "C.UTF-8"}
        return run("man", "-M", prefix / "share/man", name, env=environment).stdout

    commands = re.findall(r"^  ([a-z]+)  ", bandsaw("--help").stdout, re.MULTILINE)
    assert "record" in commands
    overview = page("bandsaw")
    for command in commands:
        assert f"bandsaw-{command}(1)" in overview
        options = set(re.findall(r"--\w[\w-]+", bandsaw(command, "--help").stdout))
        assert options <= set(re.findall(r"--\w[\w-]+", page(f"bandsaw-{command}")))


COMPLETIONS = {
    "re": ["record", "report"],
    "--anal": ["--analyses"],
    "report fl": ["flow"],
    "report flow --fo": ["--focus", "--fold-inlined", "--format"],
    "report flow --format j": ["json"],
    "report flow --format = c": ["csv"],
    "export --format lc": ["lcov"],
    "report --by th": ["thread"],
    "diff al": ["align"],
    "control sn": ["snapshot"],
    "record -- ./program --anal": [],
}


@pytest.mark.parametrize("typed, expected", COMPLETIONS.items(), ids=COMPLETIONS.keys())
def test_completion(site, typed, expected):
    script = """
        source "$0"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _bandsaw "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    completion = site / "installed/share/bash-completion/completions/bandsaw"
    result = run("bash", "-c", script, completion, site / "installed/bin/bandsaw", *typed.split())
    assert sorted(result.stdout.split()) == expected
