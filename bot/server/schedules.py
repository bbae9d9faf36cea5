"""Scheduled jobs. What is due is always read from the tables, so a missed or repeated run changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.server import monitoring
from bot.services import checking_in, private_talk, reminding, upgrading
from bot.settings import Settings
from bot.store import queue
from bot.store.queue import Wake
from bot.store.tables import TABLES
from memory import Memory, state
from memory.database.connection import TRANSIENT_ERRORS
from memory.learning import consolidation
from memory.lifecycle import expiry

_Job = Callable[[], Awaitable[None]]


async def consolidate_overnight(memory: Memory, wake: Wake) -> None:
    for person_id in await consolidation.people_due(memory.pool, memory.clock(), memory.default_zone):
        await wake(memory.pool, "consolidate", person_id)


async def delete_expired(memory: Memory) -> None:
    await queue.tidy(memory.pool)
    await expiry.delete_expired(memory.pool, TABLES, memory.clock())


def _jobs(memory: Memory, settings: Settings, wake: Wake) -> dict[str, tuple[timedelta, _Job]]:
    pool, clock, minute = memory.pool, memory.clock, timedelta(minutes=1)
    return {
        "reminders": (timedelta(seconds=2), lambda: reminding.send_due(memory)),
        "check-ins": (10 * minute, lambda: checking_in.wake_those_due(pool, wake)),
        "consolidation": (10 * minute, lambda: consolidate_overnight(memory, wake)),
        "state decay": (60 * minute, lambda: state.decay(pool, clock())),
        "idle private talk": (minute, lambda: private_talk.end_idle(pool, clock())),
        "backup": (30 * minute, lambda: monitoring.back_up_overnight(memory, settings)),
        "disk check": (5 * minute, lambda: monitoring.check_disk(memory, settings)),
        "learning check": (5 * minute, lambda: monitoring.check_learning(memory)),
        "model check": (5 * minute, lambda: monitoring.check_model(memory)),
        "upgrade notice": (10 * minute, lambda: upgrading.tell_owner(pool, settings)),
        "expired rows": (10 * minute, lambda: delete_expired(memory)),
    }


async def _run_quietly(job: _Job) -> None:
    # The worker reports an outage; and APScheduler would log a run that shutdown cut short as an error.
    with suppress(asyncio.CancelledError, *TRANSIENT_ERRORS):
        await job()


async def run(memory: Memory, settings: Settings, wake: Wake) -> None:
    """Run every job at once, and then at its interval, until cancelled."""
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
    for name, (interval, job) in _jobs(memory, settings, wake).items():
        scheduler.add_job(
            _run_quietly,
            "interval",
            args=(job,),
            name=name,
            seconds=interval.total_seconds(),
            next_run_time=datetime.now(UTC),
        )
    scheduler.start()
    try:
        await asyncio.Event().wait()
    finally:
        scheduler.shutdown(wait=False)
