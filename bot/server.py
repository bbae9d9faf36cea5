"""A running server: the platforms, a worker and the schedules."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from bot import commands
from bot.app import App
from bot.jobs import schedules
from bot.jobs.worker import Worker
from bot.pipeline.ingest import ingest
from bot.platforms.base import Platform
from memory import KenangError
from memory.archive import platform_name

log = logging.getLogger(__name__)


async def run(app: App, platforms: Sequence[Platform]) -> None:
    """Serve until cancelled, or until no platform can go on."""
    with schedules.running(app):
        async with asyncio.TaskGroup() as tasks:
            worker = tasks.create_task(Worker(app).run())
            await asyncio.wait([tasks.create_task(_receive(app, platform)) for platform in platforms])
            worker.cancel()
    raise KenangError("No platform is left to serve: fix what is reported above, and start again.")


async def _receive(app: App, platform: Platform) -> None:
    log.info("Listening on %s.", platform_name(platform.name))
    try:
        await platform.receive(partial(ingest, app), commands.menu())
    except KenangError as error:
        log.error("%s", error)
