"""A running server: a worker, the memory page and, while no other has them, the platforms and schedules."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from bot.app import App
from bot.pipeline.deliver import OutboxSender
from bot.platforms.base import Platform, Unreachable
from bot.platforms.retry import backoff_delays
from bot.server import leader, schedules, worker
from bot.server.hosting import PlatformHost
from bot.store.platforms import note_connected
from bot.web import site
from bot.web.context import Site
from memory import KenangError
from memory.archive import platform_name
from memory.database.connection import TRANSIENT_ERRORS, Db

log = logging.getLogger(__name__)


async def connect(db: Db, platform: Platform) -> None:
    """Log in to a platform, and record what other processes need to know of it."""
    await note_connected(db, platform.name, await platform.connect(), platform.largest_file)


async def run(app: App, platforms: Sequence[Platform], away: Sequence[Platform] = ()) -> None:
    """Serve until cancelled, or until no platform can go on. One that is `away` joins when it answers."""
    url = app.memory.database.url
    services = [_Service(app, each, is_connected=each not in away) for each in (*platforms, *away)]
    async with asyncio.TaskGroup() as tasks:
        others = [
            tasks.create_task(worker.work(app)),
            tasks.create_task(site.serve(Site(memory=app.memory, settings=app.settings))),
            tasks.create_task(
                leader.run_as_leader(
                    url, "the schedules", partial(schedules.run, app.memory, app.settings, app.wake)
                )
            ),
        ]
        serving = [tasks.create_task(leader.run_as_leader(url, each.name, each.serve)) for each in services]
        await asyncio.wait(serving)
        for task in others:
            task.cancel()
    raise KenangError("No platform is left to serve: fix what is reported above, and start again.")


class _Service:
    """Receiving from one platform, and sending to it."""

    def __init__(self, app: App, platform: Platform, *, is_connected: bool) -> None:
        self.name = platform_name(platform.name)
        self._app = app
        self._platform = platform
        self._is_connected = is_connected
        self._host = PlatformHost(app.memory, platform, app.settings.allow)
        self._sender = OutboxSender(app.pool, app.memory.clock, platform)

    async def serve(self) -> None:
        self._sender.is_leader = True
        sending = asyncio.create_task(worker.serve_platform(self._app, self._platform, self._sender))
        try:
            await self._receive()
        except KenangError as error:
            await self._host.report_problem(str(error))
        finally:
            self._is_connected = False  # a session that was broken off is begun afresh
            self._sender.is_leader = False  # it finishes the piece in hand, and no more
            sending.cancel()
            await asyncio.wait([sending])

    async def _receive(self) -> None:
        pauses = backoff_delays()
        while not self._is_connected:
            with suppress(Unreachable, *TRANSIENT_ERRORS):
                await connect(self._app.pool, self._platform)
                break
            await asyncio.sleep(next(pauses))
        log.info("Listening on %s.", self.name)
        await self._platform.receive(self._host)
