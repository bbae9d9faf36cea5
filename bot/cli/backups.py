"""`kenang backup` and `kenang restore`."""

import sys
from pathlib import Path

from bot.cli import console
from bot.cli.launch import CliContext
from bot.settings import Settings, sources
from bot.store.tables import TABLES
from memory import KenangError
from memory.clock import system_clock
from memory.database import backups, damage, restoring, server_at
from memory.database.embedded import replacement_postgres
from memory.database.errors import Damaged

# What was written since the backup has had its answer, and may have been private or since forgotten.
_NO_CATCHING_UP = (
    "UPDATE accounts SET last_incoming_id = NULL, last_at = now(); UPDATE platforms SET heard_at = NULL"
)


async def back_up(cli: CliContext, path: Path) -> None:
    target = console.new_file(path, f"kenang-{cli.clock():%Y%m%dT%H%M%SZ}.zip")
    await backups.write(cli.database.url, TABLES, cli.settings.home, target)
    print(target)
    try:
        await damage.check(cli.database.url, cli.settings.database)
    except Damaged as found:
        raise KenangError(f"That backup is of what could be read, and may lack rows. {found}") from None


async def restore(path: Path, yes: bool) -> None:
    """Restore a backup without migrating first, so that an older Kenang can undo an upgrade."""
    settings = sources.load()
    restoring.check_backup(path)
    try:
        await _overwrite(settings, path, yes)
    except Damaged as found:
        await _replace_damaged(settings, path, yes, found.cause)
    print(f"Restored {path}.")


async def _overwrite(settings: Settings, path: Path, yes: bool) -> None:
    async with server_at(settings.database) as url:
        await damage.check(url, settings.database)
        if people := await restoring.check(url, path):
            await console.require_consent(
                f"Replace all that is stored now (people: {people}) with {path}?", yes
            )
            kept = settings.backups / f"before-restore-{system_clock():%Y%m%dT%H%M%SZ}.zip"
            await backups.write(url, TABLES, settings.home, kept)
            print(f"What was here is kept in {kept}.", file=sys.stderr)
        await restoring.restore(url, settings.home, path, then=_NO_CATCHING_UP)


async def _replace_damaged(settings: Settings, path: Path, yes: bool, cause: str) -> None:
    if not isinstance(settings.database, Path):
        raise KenangError(
            f"The database is damaged. {cause} Nothing was changed. Keep it, create an empty database on a "
            "sound disk, point KENANG_DATABASE_URL at that (or unset it), and restore again."
        )
    print(f"The database is damaged. {cause}", file=sys.stderr)
    await console.require_consent(f"Move it aside, and start again from {path}?", yes)
    kept = settings.home / f"damaged-{system_clock():%Y%m%dT%H%M%SZ}"
    async with replacement_postgres(settings.home, kept) as url:
        await restoring.check(url, path)
        await restoring.restore(url, settings.home, path, then=_NO_CATCHING_UP)
    print(f"The damaged database is kept in {kept}, until you delete it.", file=sys.stderr)
