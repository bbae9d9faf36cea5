"""Progress and questions, on standard error."""

import sys
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from bot.platforms.terminal import stdin_lines
from memory import KenangError


def progress() -> Progress:
    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


async def ask(question: str) -> str:
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    return (await anext(stdin_lines(), "")).strip()


async def agrees(question: str) -> bool:
    return (await ask(f"{question} [y/N]")).lower() in ("y", "yes")


def new_file(path: Path, name: str) -> Path:
    """Where to write: at a path that is free, or under this name in a folder."""
    target = path / name if path.is_dir() else path
    if target.exists():
        raise KenangError(f"{target} already exists: give a new name, or a folder.")
    return target
