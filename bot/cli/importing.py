"""`kenang import`."""

import asyncio
import sys
from pathlib import Path

from bot import models
from bot.cli import console
from bot.cli.launch import Shell
from bot.platforms.terminal import printable
from memory import KenangError, embeddings, vector_index
from memory.importers import Report, import_file


async def import_history(shell: Shell, path: Path, name: str, wait: bool) -> int:
    if ":" in name:
        name = (await shell.person(name)).name
    with console.progress() as progress:
        reading = progress.add_task("Reading", total=None)
        report = await import_file(
            shell.pool,
            path,
            person=name,
            default_zone=shell.settings.timezone,
            advance=lambda count: progress.advance(reading, count),
        )
    _print(report, path)
    if wait:
        await _embed(shell)
    return int(bool(report.skipped))


def _print(report: Report, path: Path) -> None:
    if not report.added:
        why = "".join(f" ({place}: {reason})" for reason, place in list(report.first_skipped.items())[:1])
        raise KenangError(
            f"{path} holds no messages that can be read{why}: "
            'give a JSON Lines file with "at", "role" and "text" on each line.'
        )
    for name, count in report.added.items():
        print(printable(f"Imported {count:,} new message{'s' * (count != 1)} for {name}."))
    if report.already_there:
        print(f"Already there: {report.already_there:,}.")
    if report.forgotten:
        print(f"Left out, because they were forgotten with /forget: {report.forgotten:,}.")
    for reason, count in report.skipped.items():
        print(f"Skipped {count:,}, the first at {report.first_skipped[reason]}: {reason}.", file=sys.stderr)
    if report.skipped:
        print("Fix those lines and import the file again; nothing is stored twice.", file=sys.stderr)


async def _embed(shell: Shell) -> None:
    async with models.open_embedder(shell.settings) as embedder:
        await embeddings.adopt(shell.pool, embedder.name)
        total = left = await embeddings.backlog(shell.pool)
        with console.progress() as progress:
            embedding = progress.add_task("Embedding", total=total)
            while left > 0:
                if done := await embeddings.embed_batch(shell.pool, embedder):
                    left -= done
                else:  # the rest is in another process's hands
                    await asyncio.sleep(0.5)
                    await embeddings.adopt(shell.pool, embedder.name)
                    left = await embeddings.backlog(shell.pool)
                progress.update(embedding, completed=total - left)
            progress.add_task("Indexing", total=None)
            await vector_index.update(shell.database)
