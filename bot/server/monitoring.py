"""The nightly backup, and looking out for trouble that nobody would otherwise notice."""

from pathlib import Path

from bot.app import App
from bot.services import alerts
from bot.settings import Settings
from memory import KenangError, machine
from memory.database import backups
from memory.database.connection import transaction
from memory.learning.consolidation import last_night

LEAST_FREE_BYTES = 500 * 10**6
_STALLED_AFTER = 5  # failures, which take a quarter of an hour


async def _judge(app: App, kind: str, problem: str | None) -> None:
    async with transaction(app.pool) as db:
        await (alerts.clear(db, kind) if problem is None else alerts.report(app, db, kind, problem))


async def back_up_overnight(app: App) -> None:
    settings, now = app.settings, app.memory.clock()
    try:
        latest = backups.latest_nightly(settings.backups)
        is_due = latest is None or latest < last_night(now, settings.timezone)
        if is_due and await app.pool.fetchval("SELECT true FROM messages LIMIT 1"):
            await backups.nightly(app.memory.database.url, settings.home, settings.backups, now)
    except KenangError as error:
        await _judge(app, "backup", str(error))
    else:
        await _judge(app, "backup", None)


def tightest_disk(settings: Settings) -> tuple[int, Path]:
    """The fewest free bytes that one of our folders has, and that folder."""
    return min((machine.free_disk(folder), folder) for folder in (settings.home, settings.backups))


async def check_disk(app: App) -> None:
    """Before it is full, since the warning has to be stored too."""
    free, folder = tightest_disk(app.settings)
    await _judge(app, "disk", f"{folder}: {free // 10**6} MB." if free < LEAST_FREE_BYTES else None)


async def check_learning(app: App) -> None:
    is_stalled = await app.pool.fetchval(
        "SELECT true FROM unlearned WHERE failures >= $1 LIMIT 1", _STALLED_AFTER
    )
    await _judge(app, "learning", "" if is_stalled else None)


async def check_model(app: App) -> None:
    """The reply that ends an outage clears it, unless the messages that waited were erased meanwhile."""
    if not await app.pool.fetchval("SELECT true FROM inbox WHERE failures > 0 LIMIT 1"):
        await alerts.clear(app.pool, "credit", "model")
