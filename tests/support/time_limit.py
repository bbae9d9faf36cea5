"""Fits pytest-timeout to asyncio: its alarm raises once, in whatever is running, and a failure stops it."""

import asyncio
import signal
from contextlib import contextmanager, suppress

import pytest
from pytest_timeout import is_debugging

_AGAIN_SECONDS = 20
_SETTINGS = pytest.StashKey()
_OVERDUE = pytest.StashKey()


@pytest.hookimpl(wrapper=True)
def pytest_timeout_set_timer(item, settings):
    is_set = yield
    if settings.method != "signal":
        return is_set
    interrupt, is_first = signal.getsignal(signal.SIGALRM), True

    def ring(*details):
        __tracebackhide__ = True
        nonlocal is_first
        if not settings.disable_debugger_detection and is_debugging():
            return
        item.stash[_OVERDUE] = message = f"Timeout (>{settings.timeout}s)"
        may_cancel, is_first = is_first, False
        if not (may_cancel and _cancel_waiting_tasks(message)):
            interrupt(*details)

    item.stash[_SETTINGS] = settings
    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, settings.timeout, _AGAIN_SECONDS)  # in case the first is swallowed
    return is_set


def _cancel_waiting_tasks(message):
    """Unlike an exception in the loop, this cleans up, and shows the line at which the test was waiting."""
    with suppress(RuntimeError):  # no loop is running
        if not asyncio.current_task():
            for task in asyncio.all_tasks():
                task.get_loop().call_soon_threadsafe(task.cancel, message)
            return True
    return False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """An overdue test fails even if something swallowed the alarm."""
    report = yield
    if message := item.stash.get(_OVERDUE, None):
        del item.stash[_OVERDUE]
        if not report.failed:
            report.outcome, report.longrepr = "failed", message
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown(item):
    """A failed test's fixtures can hang too."""
    if (settings := item.stash.get(_SETTINGS, None)) and not signal.getitimer(signal.ITIMER_REAL)[0]:
        item.ihook.pytest_timeout_set_timer(item=item, settings=settings)
    return (yield)


@contextmanager
def own_limit(seconds):
    """For work that is done once, and that should not count against the test that happens to come first."""
    left, again = signal.getitimer(signal.ITIMER_REAL)
    signal.setitimer(signal.ITIMER_REAL, left and seconds, again)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left, again)
