"""The ticks. What is due is always read from the tables, so a missed or repeated tick changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.app import App
from bot.server import monitoring
from bot.services import checking_in, private_talk, reminding
from bot.store import queue
from memory import state
from memory.database.connection import TRANSIENT_ERRORS
from memory.learning import consolidation


async def decay_state(app: App) -> None:
    await state.decay(app.pool, app.memory.clock())


async def consolidate_overnight(app: App) -> None:
    for person_id in await consolidation.people_due(app.pool, app.memory.clock(), app.memory.default_zone):
        await app.wake(app.pool, "consolidate", person_id)


async def tidy(app: App) -> None:
    await queue.tidy(app.pool)
    for table, expiry in (
        ("link_codes", "expires_at"),
        ("confirmations", "expires_at"),
        ("rations", "resets_at"),
        ("uploads", "expires_at"),
        ("web_keys", "expires_at"),
    ):
        await app.pool.execute(f"DELETE FROM {table} WHERE {expiry} < $1", app.memory.clock())


_EVERY = {
    reminding.send_due: timedelta(seconds=2),
    checking_in.wake_those_due: timedelta(minutes=10),
    consolidate_overnight: timedelta(minutes=10),
    decay_state: timedelta(hours=1),
    private_talk.end_idle: timedelta(minutes=1),
    monitoring.back_up_overnight: timedelta(minutes=30),
    monitoring.check_disk: timedelta(minutes=5),
    monitoring.check_learning: timedelta(minutes=5),
    monitoring.check_model: timedelta(minutes=5),
    tidy: timedelta(minutes=10),
}


async def _tick(job: Callable[[App], Awaitable[None]], app: App) -> None:
    # The worker reports an outage; and APScheduler would log a tick that shutdown cut short as an error.
    with suppress(asyncio.CancelledError, *TRANSIENT_ERRORS):
        await job(app)


async def run(app: App) -> None:
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for job, interval in _EVERY.items():
        scheduler.add_job(
            _tick,
            "interval",
            args=(job, app),
            name=job.__name__,
            seconds=interval.total_seconds(),
            next_run_time=datetime.now(UTC),
        )
    scheduler.start()
    try:
        await asyncio.Event().wait()
    finally:
        scheduler.shutdown(wait=False)
