"""Progress and questions, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from bot.platforms.terminal import stdin_lines
from memory import KenangError


def progress() -> Progress:
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def pluralize(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


_lines = cache(stdin_lines)  # one reader, or what it has read ahead would be lost to the next question


async def read_answer(question: str, *, hidden: bool = False) -> str | None:
    """Ask a question and read one line. Returns None if the input has ended."""
    with _no_echo() if hidden and sys.stdin.isatty() else nullcontext():
        print(f"{question} ", end="", file=sys.stderr, flush=True)
        line = await anext(_lines(), None)
    if hidden or line is None or not sys.stdin.isatty():
        print(file=sys.stderr)
    return line and line.strip()


@contextmanager
def _no_echo() -> Iterator[None]:
    import termios

    before, quiet = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    quiet[3] &= ~termios.ECHO  # the local mode flags
    termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


async def ask(question: str) -> str:
    return await read_answer(question) or ""


async def confirm(question: str) -> bool:
    return (await ask(f"{question} [y/N]")).lower() in ("y", "yes")


async def require_consent(question: str, yes: bool) -> None:
    if not yes and not await confirm(question):
        raise KenangError("Nothing was changed. Answer y, or pass --yes, to go ahead.")


def new_file(path: Path, name: str) -> Path:
    """Choose where to write: `path`, or `name` inside it if it is a folder. It must not exist yet."""
    target = path / name if path.is_dir() else path
    if target.exists():
        raise KenangError(f"{target} already exists: give a new name, or a folder.")
    return target
