"""`kenang run`, `kenang worker` and `kenang health`."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from datetime import datetime

from bot import server
from bot.app import App, open_app
from bot.cli import logs
from bot.cli.launch import CliContext, tune_gc
from bot.locales import Translator
from bot.platforms.base import Platform, Unreachable
from bot.platforms.choice import configured
from bot.server import leader, worker
from bot.server.hosting import PlatformHost
from bot.services import alerts
from bot.services.health import Problem, problems
from bot.settings import Settings
from bot.store import accounts, platforms, queue
from memory import KenangError
from memory.archive import platform_name

log = logging.getLogger(__name__)


async def serve(cli: CliContext) -> None:
    _require_platform(cli.settings)
    async with AsyncExitStack() as stack:
        # First, so that a wrong token is found before any download.
        connected, unreachable, failures = await _connect(cli, stack)
        if not connected:
            raise KenangError("\n".join(failures.values()))
        app = await _open_app(cli, stack, [*connected, *unreachable])
        for platform, problem in failures.items():
            await PlatformHost(app.memory, platform, cli.settings.allow).report_problem(problem)
        if not cli.settings.allow and not await accounts.by_recency(cli.pool):
            log.info(
                "Nobody is let in yet. Use the code from `kenang setup`, or get one from `kenang invite`."
            )
        with suppress(asyncio.CancelledError):  # cancellation is a normal shutdown
            await server.run(app, connected, unreachable)


async def work(cli: CliContext) -> None:
    """Run a worker, which neither receives nor sends. Given the tokens, it shows typing and drafts."""
    async with AsyncExitStack() as stack:
        connected, _, failures = await _connect(cli, stack)
        app = await _open_app(cli, stack, connected)
        for problem in failures.values():
            log.warning("%s", problem)
        log.info("Working.")
        with suppress(asyncio.CancelledError):
            await worker.work(app)


async def health(cli: CliContext) -> None:
    _require_platform(cli.settings)
    last_heard = await platforms.last_heard(cli.pool)
    silent = [
        platform_name(name)
        for name in cli.settings.platforms
        if not await _is_heard(cli, name, last_heard.get(name))
    ]
    found = await problems(cli.pool, cli.settings, Translator("en"))
    if silent:
        found.insert(
            0,
            Problem(
                f"Nothing has been heard from {' or '.join(silent)} lately: check the log of `kenang run`."
            ),
        )
    if any(each.is_grave for each in found):
        raise KenangError("\n".join(each.text for each in found))
    print("\n".join(["Answering, but:", *(each.text for each in found)]) if found else "Healthy.")


async def _is_heard(cli: CliContext, platform: str, at: datetime | None) -> bool:
    """The time alone would miss a bot that has just died, and says nothing once the clock has gone back."""
    is_recent = at is not None and cli.clock() - at < alerts.SILENT_AFTER
    return is_recent and await leader.has_leader(cli.pool, platform_name(platform))


def _require_platform(settings: Settings) -> None:
    if not settings.platforms:
        raise KenangError(
            "No platform is set up: run `kenang setup`, or set KENANG_TELEGRAM_TOKEN or KENANG_DISCORD_TOKEN."
        )


async def _open_app(cli: CliContext, stack: AsyncExitStack, adapters: list[Platform]) -> App:
    logs.configure(serving=True)
    outlets = {platform.name: platform for platform in adapters}
    app = await stack.enter_async_context(
        open_app(cli.settings, cli.database, cli.clock, outlets, queue.enqueue)
    )
    tune_gc()
    return app


async def _connect(
    cli: CliContext, stack: AsyncExitStack
) -> tuple[list[Platform], list[Platform], dict[Platform, str]]:
    """Connect to every platform that is set up.

    Returns those that connected, those that did not answer, and the error of each that failed in any way.
    """
    connected, unreachable, failures = [], [], {}
    for platform in configured(cli.settings):
        stack.push_async_callback(platform.close)
        try:
            await server.connect(cli.pool, platform)
            connected.append(platform)
        except KenangError as error:
            failures[platform] = str(error)
            if isinstance(error, Unreachable):
                unreachable.append(platform)
    return connected, unreachable, failures
