"""Whatever built it, the loop that fills ten million ints feeds the loop that sums them."""

import os
import shutil

import pytest
from harness import CLANG, GCC, GFORTRAN, PROGRAMS, RUSTC, build, line_of, only, record, run, total

COUNT = 10_000_000
C_SOURCES = "flow/seed_fill.c", "flow/seed_sum.c", "flow/seed_main.c"

C_BUILDS = {
    "gcc -O0 -gdwarf-4 -no-pie": GCC,
    "gcc -O1 -gdwarf-5 -static-pie": GCC,
    "gcc -O2 -gdwarf-4 -flto -static": GCC,
    "gcc -O3 -gdwarf-5 -flto -pie": GCC,
    "clang -O0 -gdwarf-5 -pie": CLANG,
    "clang -O1 -gdwarf-4 -static": CLANG,
    "clang -O2 -gdwarf-4 -flto=thin -fuse-ld=lld -pie": CLANG,
    "clang -O3 -gdwarf-5 -flto -fuse-ld=lld -no-pie": CLANG,
}


def seed_flow(program, folder, writer_source, reader_source=None):
    """The bytes of the array that go from @fill to @sum, and the number that was printed."""
    reader_source = reader_source or writer_source
    profile = record(program, folder, arguments=[COUNT])
    rows = profile.rows("flow")
    row = only(
        rows,
        writer_file=writer_source,
        writer_line=line_of(writer_source, "fill"),
        reader_file=reader_source,
        reader_line=line_of(reader_source, "sum"),
    )
    assert total(rows, "bytes") == profile.summary()["bytes_read"]
    return row["bytes"] - row["local_bytes"], int(profile.result.stdout)


@pytest.mark.parametrize("command, compiler", C_BUILDS.items(), ids=C_BUILDS.keys())
def test_c(command, compiler, tmp_path):
    program = build(*C_SOURCES, toolchain=compiler.using(*command.split()[1:]))
    assert seed_flow(program, tmp_path, *C_SOURCES[:2]) == (4 * COUNT, COUNT * (COUNT - 1) // 2)


@pytest.mark.parametrize("compiler", [GCC, CLANG], ids=["g++", "clang++"])
def test_cxx(compiler, tmp_path):
    program = build("debuginfo/names.cc", toolchain=compiler)
    summed = COUNT + COUNT // 2  # by two instances of one template
    assert seed_flow(program, tmp_path, "debuginfo/names.cc") == (4 * summed, summed + 2)


def test_fortran(tmp_path):
    program = build("debuginfo/seed.f90", toolchain=GFORTRAN)
    assert seed_flow(program, tmp_path, "debuginfo/seed.f90") == (4 * COUNT, COUNT)


def test_rust(tmp_path):
    program = build("debuginfo/seed.rs", toolchain=RUSTC)
    assert seed_flow(program, tmp_path, "debuginfo/seed.rs") == (4 * COUNT, COUNT)


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go, which is too large to install")
def test_go(tmp_path):
    environment = {**os.environ, "GOCACHE": str(tmp_path / "cache"), "GOTOOLCHAIN": "local"}
    run("go", "build", "-o", "seed", PROGRAMS / "debuginfo/seed.go", cwd=tmp_path, env=environment)
    assert seed_flow("./seed", tmp_path, "debuginfo/seed.go") == (4 * COUNT, COUNT)
