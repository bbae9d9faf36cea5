"""`kenang run`: connect to the platforms that are set up, and serve them."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress

from bot import logs, server
from bot.app import open_app
from bot.cli.launch import Shell
from bot.jobs import queue
from bot.platforms.base import Platform, Unreachable
from bot.settings import Settings
from memory import KenangError

log = logging.getLogger(__name__)


async def serve(shell: Shell) -> None:
    if not shell.settings.has_platform:
        raise KenangError(
            "No platform is set up: set KENANG_TELEGRAM_TOKEN or KENANG_DISCORD_TOKEN, or try `kenang chat`."
        )
    async with AsyncExitStack() as stack:
        # First, so that a wrong token is found before any download.
        connected, away = await _connect(shell, stack)
        logs.configure(serving=True)
        outlets = {platform.name: platform for platform in (*connected, *away)}
        app = await stack.enter_async_context(
            open_app(shell.settings, shell.database, shell.clock, outlets, queue.enqueue)
        )
        if not shell.settings.allow and not await shell.pool.fetchval(
            "SELECT true FROM accounts WHERE attached"
        ):
            log.info("Nobody can talk to the bot yet. Run `kenang invite`, and send the bot the code.")
        with suppress(asyncio.CancelledError):  # being stopped is how a server ends well
            await server.run(app, connected, away)


def _configured(settings: Settings) -> Iterator[Platform]:
    if settings.telegram_token:
        from bot.platforms.telegram import Telegram

        yield Telegram(settings.telegram_token.get_secret_value(), settings.telegram_api_url)
    if settings.discord_token:
        from bot.platforms.discord import Discord

        yield Discord(
            settings.discord_token.get_secret_value(), settings.discord_api_url, settings.discord_gateway_url
        )


async def _connect(shell: Shell, stack: AsyncExitStack) -> tuple[list[Platform], list[Platform]]:
    """The platforms that let us in, and those that did not answer. One does not stop the other."""
    connected, away, failures = [], [], []
    for platform in _configured(shell.settings):
        stack.push_async_callback(platform.close)
        try:
            await server.connect(shell.pool, platform)
            connected.append(platform)
        except KenangError as error:
            failures.append(str(error))
            away += [platform] if isinstance(error, Unreachable) else []
    if not connected:
        raise KenangError("\n".join(failures))
    for failure in failures:
        log.error("%s", failure)
    return connected, away
