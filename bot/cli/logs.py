"""Logging that cannot leak: an exception's own words can quote a token or a message, so they are left out."""

import logging
import sys
import traceback
from types import TracebackType

from memory.errors import KenangError

_ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]


class _Discreet(logging.Formatter):
    def formatException(self, ei: _ExcInfo) -> str:  # noqa: N802
        return describe(ei[1]) if ei[1] else ""


class _CurrentStderr(logging.Handler):
    """Looks the stream up each time, since a progress bar or a spinner replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def describe(error: BaseException) -> str:
    """Where an exception came from and its type, and its words only if they were written for people."""
    if isinstance(error, BaseExceptionGroup):
        return "\n".join(map(describe, error.exceptions))
    if isinstance(error, KenangError):
        return str(error)
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__qualname__


def configure(*, serving: bool) -> None:
    handler = _CurrentStderr()
    handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s" if serving else "%(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for noisy in ("apscheduler", "asyncpg", "pgqueuer"):  # what they warn of, we report in a line
        logging.getLogger(noisy).setLevel(logging.ERROR)
    for ours in ("bot", "memory"):
        logging.getLogger(ours).setLevel(logging.INFO if serving else logging.WARNING)
