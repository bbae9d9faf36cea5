"""`kenang backup` and `kenang restore`."""

import sys
from pathlib import Path

from bot.cli import console
from bot.cli.launch import CliContext
from bot.settings import sources
from bot.store.tables import TABLES
from memory import KenangError
from memory.clock import system_clock
from memory.database import backups, restoring, server_at

# What was written since the backup has had its answer, and may have been private or since forgotten.
_NO_CATCHING_UP = (
    "UPDATE accounts SET last_incoming_id = NULL, last_at = now(); UPDATE platforms SET heard_at = NULL"
)


async def back_up(cli: CliContext, path: Path) -> None:
    target = console.new_file(path, f"kenang-{cli.clock():%Y%m%dT%H%M%SZ}.zip")
    await backups.write(cli.database.url, TABLES, cli.settings.home, target)
    print(target)


async def restore(path: Path, yes: bool) -> None:
    """Restore a backup without migrating first, so that an older Kenang can undo an upgrade."""
    settings = sources.load()
    async with server_at(settings.database) as url:
        if people := await restoring.check(url, path):
            if not yes and not await console.confirm(
                f"Replace all that is stored now (people: {people}) with {path}?"
            ):
                raise KenangError("Nothing was changed. Answer y, or pass --yes, to overwrite this memory.")
            kept = settings.backups / f"before-restore-{system_clock():%Y%m%dT%H%M%SZ}.zip"
            await backups.write(url, TABLES, settings.home, kept)
            print(f"What was here is kept in {kept}.", file=sys.stderr)
        await restoring.restore(url, settings.home, path, then=_NO_CATCHING_UP)
    print(f"Restored {path}.")
