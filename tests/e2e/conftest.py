"""Fixtures that repeat a test across toolchains. The helpers are in harness.py."""

import signal

import pytest

pytest.register_assert_rewrite("harness")

from harness import AARCH64, CLANG, GCC, HOST  # noqa: E402

MATRIX = {
    "gcc-O0": GCC.using("-O0"),
    "gcc-O2-static": GCC.using("-static"),
    "clang-O0-static": CLANG.using("-O0", "-static"),
    "clang-O2": CLANG,
    "aarch64-O0-static": AARCH64.using("-O0", "-static"),
    "aarch64-O2": AARCH64,
}
MACHINES = {HOST: GCC, "aarch64": AARCH64}


@pytest.fixture(scope="module", params=MATRIX.values(), ids=MATRIX.keys())
def toolchain(request):
    """Each compiler at -O0 and -O2, static and dynamic: every pair of choices, in six builds."""
    return request.param


@pytest.fixture(scope="module", params=MACHINES.values(), ids=MACHINES.keys())
def machine(request):
    """GCC at -O2 for each architecture that this host can run."""
    return request.param


def pytest_configure():
    """A background job or nohup ignores these signals, and programs under test inherit that."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)  # exec resets a handler to the default


def pytest_runtest_setup(item):
    if item.get_closest_marker("x86_64") and HOST != "x86_64":
        pytest.skip("needs an x86-64 host")
