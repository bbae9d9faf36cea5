"""A running server: the platforms, a worker and the schedules."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from bot import commands
from bot.app import App
from bot.jobs import schedules
from bot.jobs.worker import Worker
from bot.pipeline.ingest import ingest
from bot.platforms.base import Platform, Unreachable
from bot.platforms.patience import growing_pauses
from memory import KenangError
from memory.archive import platform_name
from memory.database.connection import Db

log = logging.getLogger(__name__)


async def connect(db: Db, platform: Platform) -> None:
    await db.execute(
        "INSERT INTO bot_usernames VALUES ($1, $2) ON CONFLICT (platform) DO UPDATE SET username = $2",
        platform.name,
        await platform.connect(),
    )


async def run(app: App, connected: Sequence[Platform], away: Sequence[Platform] = ()) -> None:
    """Serve until cancelled, or until no platform can go on. One that is `away` joins when it answers."""
    with schedules.running(app):
        async with asyncio.TaskGroup() as tasks:
            worker = tasks.create_task(Worker(app).run())
            await asyncio.wait(
                [tasks.create_task(_receive(app, each, is_away=each in away)) for each in (*connected, *away)]
            )
            worker.cancel()
    raise KenangError("No platform is left to serve: fix what is reported above, and start again.")


async def _receive(app: App, platform: Platform, *, is_away: bool) -> None:
    pauses = growing_pauses()
    try:
        while is_away:
            await asyncio.sleep(next(pauses))
            with suppress(Unreachable):
                await connect(app.pool, platform)
                is_away = False
        log.info("Listening on %s.", platform_name(platform.name))
        await platform.receive(partial(ingest, app), commands.menu())
    except KenangError as error:
        log.error("%s", error)
