"""The nightly backup, and looking out for trouble that nobody would otherwise notice."""

from pathlib import Path

from bot.services import alerts
from bot.settings import Settings
from bot.store import inbox, troubles
from bot.store.tables import TABLES
from memory import KenangError, Memory, machine
from memory.database import backups, damage
from memory.database.connection import transaction
from memory.database.errors import Damaged
from memory.learning.consolidation import last_night

LEAST_FREE_BYTES = 500 * 10**6
_STALLED_AFTER = 5  # failures, which take a quarter of an hour


async def _set_alert(memory: Memory, kind: str, problem: str | None) -> None:
    """Report a problem or, with none, clear its alert."""
    async with transaction(memory.pool) as db:
        if problem is None:
            await troubles.clear(db, kind)
        else:
            await alerts.report(db, kind, problem, now=memory.clock())


async def back_up_overnight(memory: Memory, settings: Settings) -> None:
    now, url = memory.clock(), memory.database.url
    try:
        latest = backups.latest_nightly(settings.backups)
        if latest is None or latest < last_night(now, settings.timezone):
            # First, or backups that lack rows would take the place of the good ones.
            await damage.check(url, settings.home if memory.database.is_embedded else url)
            await _set_alert(memory, "damage", None)
            if await memory.pool.fetchval("SELECT true FROM messages LIMIT 1"):
                await backups.nightly(url, TABLES, settings.home, settings.backups, now)
    except Damaged as found:
        await _set_alert(memory, "damage", found.cause)
    except KenangError as error:
        await _set_alert(memory, "backup", str(error))
    else:
        await _set_alert(memory, "backup", None)


def tightest_disk(settings: Settings) -> tuple[int, Path]:
    """The fewest free bytes that one of our folders has, and that folder."""
    return min((machine.free_disk(folder), folder) for folder in (settings.home, settings.backups))


async def check_disk(memory: Memory, settings: Settings) -> None:
    """Warn before a disk is full, since the warning has to be stored too."""
    free, folder = tightest_disk(settings)
    await _set_alert(memory, "disk", f"{folder}." if free < LEAST_FREE_BYTES else None)


async def check_learning(memory: Memory) -> None:
    is_stalled = await memory.pool.fetchval(
        "SELECT true FROM unlearned WHERE failures >= $1 LIMIT 1", _STALLED_AFTER
    )
    await _set_alert(memory, "learning", "" if is_stalled else None)


async def check_model(memory: Memory) -> None:
    """Clear the alert of an outage whose waiting messages were erased, so that no reply will clear it."""
    if not await inbox.has_failures(memory.pool):
        await troubles.clear(memory.pool, *troubles.OUTAGES)
