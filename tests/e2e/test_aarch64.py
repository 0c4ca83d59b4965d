"""What only AArch64 programs do, and how they are started on another machine."""

import shutil

import pytest

from harness import AARCH64, AARCH64_SYSROOT, BANDSAW, build, only, record, run, total


@pytest.fixture(scope="module")
def features():
    flags = ["-pthread", "-mbranch-protection=standard", "-Wl,-z,force-bti,-z,pac-plt"]
    return build("aarch64/features.c", toolchain=AARCH64, flags=flags)


def record_feature(program, folder, name, result):
    profile = record(program, folder, "--analyses", "all", arguments=[name])
    assert int(profile.result.stdout) == result
    return profile


def flow(program, profile, writer, reader):
    lines = {"writer_line": program.line(writer), "reader_line": program.line(reader)}
    return total(profile.rows("flow"), "bytes", reader_file="features.c", **lines)


def test_threads_that_share_an_exclusive_loop_lose_no_update(features, tmp_path):
    profile = record_feature(features, tmp_path, "exclusives", 4 * 100_000)
    row = only(profile.rows("lines"), file="features.c", line=features.line("add"))
    assert row["writes"] == 4 * 100_000 <= row["reads"]


def test_zeroing_a_block_writes_its_64_bytes(features, tmp_path):
    profile = record_feature(features, tmp_path, "zero", sum(range(256)) - sum(range(64, 128)))
    assert flow(features, profile, "zero", "sum") == 64
    assert flow(features, profile, "ones", "sum") == 192


def test_a_pointer_tag_is_no_part_of_the_address(features, tmp_path):
    profile = record_feature(features, tmp_path, "tagged", sum(range(100)))
    assert flow(features, profile, "tagged", "plain") == 800


def test_calls_through_landing_pads_and_signed_returns(features, tmp_path):
    arcs = record_feature(features, tmp_path, "calls", 200).rows("calls", "--by", "arc")
    assert total(arcs, "calls", caller="calls", callee="jumps_to_leaf") == 50
    assert total(arcs, "calls", caller="jumps_to_leaf", callee="leaf") == 50
    assert total(arcs, "calls", caller="leaf") == 50


@pytest.mark.x86_64
def test_exec_is_followed_between_architectures(tmp_path):
    relay = build("aarch64/relay.c", toolchain=AARCH64, flags=["-static"])
    profile = record("env", tmp_path, arguments=[relay, "/bin/echo", "hello"])
    assert profile.result.stdout == "hello\n"
    processes = profile.summary()["processes"]
    assert [process["architecture"] for process in processes] == ["x86-64", "aarch64", "x86-64"]
    assert all(process["complete"] for process in processes)


@pytest.mark.x86_64
def test_a_sysroot_supplies_the_loader_and_the_libraries(tmp_path):
    flags = ["-Wl,--dynamic-linker=/lib/ld-linux-device.so"]
    program = build("compare/sum.c", toolchain=AARCH64, flags=flags)
    message = record(program, tmp_path, status=126).result.stderr
    assert "ld-linux-device.so" in message and "--sysroot" in message

    libraries = tmp_path / "device" / "lib"
    libraries.mkdir(parents=True)
    shutil.copy(f"{AARCH64_SYSROOT}/lib/ld-linux-aarch64.so.1", libraries / "ld-linux-device.so")
    shutil.copy(f"{AARCH64_SYSROOT}/lib/libc.so.6", libraries)
    row = only(record(program, tmp_path, "--sysroot", "device").rows("calls"), function="malloc")
    assert row["binary"] == str(libraries / "libc.so.6")


@pytest.mark.x86_64
def test_a_build_without_the_collector_says_how_to_get_it(features, tmp_path):
    result = run(shutil.copy(BANDSAW, tmp_path), features, cwd=tmp_path, status=125)
    assert "AArch64" in result.stderr and "-DBANDSAW_AARCH64_VALGRIND" in result.stderr
