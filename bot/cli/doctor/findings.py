"""Printing each check's result, and counting the failures."""

from collections.abc import Awaitable
from typing import Literal

from memory import KenangError

Level = Literal["ok", "note", "FAIL"]


class Caveat(str):
    """Nothing is broken, but the owner should know."""


class Report:
    def __init__(self) -> None:
        self.failures = 0

    async def check(self, subject: str, finding: Awaitable[str]) -> bool:
        """Run a check, which returns what it found or raises KenangError with the fix. True if it passed."""
        try:
            found = await finding
        except KenangError as error:
            self.fail(subject, error)
            return False
        _print("note" if isinstance(found, Caveat) else "ok", subject, found)
        return True

    def note(self, subject: str, text: str) -> None:
        _print("note", subject, text)

    def fail(self, subject: str, error: KenangError) -> None:
        self.failures += 1
        _print("FAIL", subject, str(error))


def _print(level: Level, subject: str, text: str) -> None:
    print(f"{level:<5}{subject:<19}{text}", flush=True)
