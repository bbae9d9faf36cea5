"""The Discord adapter."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from bot.messages import Outgoing
from bot.platforms.base import Blocked, Host, MenuEntry, SendLater, Undeliverable, Unreachable
from bot.platforms.discord import buttons, voice
from bot.platforms.discord.arrivals import Arrivals
from bot.platforms.discord.client import DirectMessageClient
from bot.platforms.discord.slash import definition, files_of
from bot.platforms.discord.text import MAX_LENGTH, sent_length, written
from bot.platforms.formatting import Styled, parse, split
from bot.platforms.retry import backoff_delays
from bot.platforms.typing_indicator import PendingReply, TypingIndicator
from memory.errors import KenangError

log = logging.getLogger(__name__)

API_URL = Route.BASE
GATEWAY_URL = str(DiscordWebSocket.DEFAULT_GATEWAY)
TYPING_RENEWAL = 8.0  # it shows for ten seconds
CONNECT_TIMEOUT = 40.0
HEALTH_CHECK_SECONDS = 0.25
_FAILED_CHECKS_TO_REPORT = 480  # two minutes
_TOKEN_FORMAT = re.compile(r"[\w.-]+", re.ASCII)
_TOKEN_FIX = "set KENANG_DISCORD_TOKEN to the token on the Bot page of the Discord Developer Portal"
_AUTHENTICATION_FAILED = 4004
_CLOSED_TO_US = (50007, 50278)  # the user takes no DMs from the bot, or shares no server with it
_CONTENT_REFUSED = (20009, 40005, 200000, 200001, 240000, 400001)  # by a filter, or for its file
_REQUEST_ERRORS = (discord.DiscordException, aiohttp.ClientError, OSError)


class Discord:
    name = "discord"
    keeps_messages: timedelta | None = None
    largest_file = 10 * 2**20

    def __init__(self, token: str, api_url: str | None = None, gateway_url: str | None = None) -> None:
        self._token = token.strip()
        self._api_url = (api_url or API_URL).rstrip("/")
        self._gateway_url = gateway_url or GATEWAY_URL
        self._client = DirectMessageClient()
        self._typing = TypingIndicator(self._signal_typing, lambda _: TYPING_RENEWAL)
        logging.getLogger("discord").setLevel(logging.WARNING)  # lower down, it logs whole messages

    async def connect(self) -> str:
        if not _TOKEN_FORMAT.fullmatch(self._token):
            raise KenangError(f"The Discord token is empty or has stray characters, so {_TOKEN_FIX}.")
        await self.close()
        self._client = DirectMessageClient()
        await self._log_in()
        await self._check_gateway()
        assert self._client.user
        return self._client.user.name

    def how_to_pair(self, code: str) -> str:
        link = URL("https://discord.com/oauth2/authorize").with_query(
            client_id=str(self._client.application_id)
        )
        to_server = link.update_query(scope="bot applications.commands", permissions=0)
        to_account = link.update_query(scope="applications.commands", integration_type=1)
        if self._is_user_installable:
            step = (
                f"Add the app to your own account:\n     {to_account}\n"
                f"     If Discord then refuses your messages to it, add it to a private server of yours too:"
            )
        else:
            step = "Add the bot to a private server of yours, since Discord allows no DM otherwise:"
        return f"  1. {step}\n     {to_server}\n  2. Send the bot a direct message: /link {code}"

    @property
    def _is_user_installable(self) -> bool:
        application = self._client.application
        return bool(application and application.user_integration_config is not None)

    async def _log_in(self) -> None:
        Route.BASE = self._api_url  # discord.py has no setting for it
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                await self._client.login(self._token)
        except discord.LoginFailure:
            raise KenangError(f"Discord rejected the bot token, so {_TOKEN_FIX}.") from None
        except (*_REQUEST_ERRORS, LookupError, TypeError, ValueError):  # the last three: some other server's
            raise Unreachable(
                "Discord could not be reached, so check the network and KENANG_DISCORD_API_URL, if set."
            ) from None

    async def _check_gateway(self) -> None:
        """Check that the gateway answers, since discord.py would only retry a wrong URL.

        It does not identify, because Discord limits how often a bot may.
        """
        try:
            DiscordWebSocket.DEFAULT_GATEWAY = gateway = URL(self._gateway_url)
            async with asyncio.timeout(CONNECT_TIMEOUT):
                socket = await self._client.http.ws_connect(str(gateway.with_query(v=10, encoding="json")))
                await socket.close()
        except (*_REQUEST_ERRORS, ValueError):
            raise Unreachable(
                "Discord's gateway could not be reached, so check the network "
                "and KENANG_DISCORD_GATEWAY_URL, if set."
            ) from None

    async def close(self) -> None:
        await self._typing.close()
        await self._client.close()

    async def receive(self, host: Host) -> None:
        await self._publish_menu(host.menu)
        self._client.host = host
        arrivals = Arrivals(self._client, host)
        tasks = [asyncio.create_task(each) for each in (arrivals.run(), self._monitor_health(host, arrivals))]
        try:
            await self._listen(host)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _monitor_health(self, host: Host, arrivals: Arrivals) -> None:
        """Tell the host whether the connection is up.

        discord.py closes a socket whose heartbeats go unanswered, so an open one is a live one.
        """
        failed_checks = 0
        while True:
            await asyncio.sleep(HEALTH_CHECK_SECONDS)
            failed_checks += 1
            if self._client.ws and self._client.ws.open and arrivals.is_caught_up:
                failed_checks = 0
                await host.report_alive()
            elif failed_checks % _FAILED_CHECKS_TO_REPORT == 0:
                await host.report_problem("It cannot be reached, or its chats cannot be read: see the log.")

    async def _publish_menu(self, menu: Sequence[MenuEntry]) -> None:
        assert self._client.application_id
        commands: list[Any] = [definition(entry, for_accounts=self._is_user_installable) for entry in menu]
        try:
            await self._client.http.bulk_upsert_global_commands(self._client.application_id, commands)
        except _REQUEST_ERRORS as error:  # typed commands work without it
            log.warning("Could not publish the Discord menu (%s)", type(error).__name__)

    async def _listen(self, host: Host) -> None:
        await host.before_login()
        pauses = backoff_delays()
        while not self._client.is_closed():
            try:
                await self._client.connect()
            except discord.ConnectionClosed as error:
                if error.code == _AUTHENTICATION_FAILED:
                    raise KenangError(f"Discord no longer accepts the bot token, so {_TOKEN_FIX}.") from None
                raise KenangError(
                    f"Discord closed the connection for good (code {error.code}), "
                    "so check the bot in the Discord Developer Portal."
                ) from None
            except AttributeError:
                # discord.py reconnects by itself, but trips over its missing socket if it never had one.
                if self._client.ws is not None:
                    raise
                await asyncio.sleep(next(pauses))

    async def download(self, reference: str) -> bytes:
        try:
            return await self._client.http.get_from_cdn(reference)
        except _REQUEST_ERRORS as error:
            raise Unreachable(f"A file could not be fetched from Discord ({type(error).__name__}).") from None

    def split(self, text: str, *, markdown: bool) -> list[Styled]:
        return split(parse(text, markdown=markdown), MAX_LENGTH, sent_length)

    async def send(self, piece: Outgoing) -> None:
        if self._client.user is None or self._client.is_closed():
            raise SendLater
        content = written(Styled(piece.text, piece.spans))
        try:
            if piece.tried_at and await self._client.has_arrived(piece.address, content, piece.tried_at):
                return
            if piece.voice:
                await voice.send(self._client, piece, piece.voice)
            elif not await self._answer_command(piece, content):
                await self._client.chat(piece.address).send(
                    content,
                    files=files_of(piece),
                    view=buttons.view_of(piece),
                    nonce=piece.key,
                    suppress_embeds=True,
                )
        except discord.RateLimited as error:
            raise SendLater(error.retry_after) from None
        except discord.HTTPException as error:
            raise _outcome(error) from None
        except _REQUEST_ERRORS:
            raise SendLater from None

    async def _answer_command(self, piece: Outgoing, content: str) -> bool:
        """Send a piece as the response to a slash command. Returns False if none is waiting for it."""
        command = self._client.unanswered.get(piece.answers) if piece.answers else None
        if command is None or command.expired:
            return False
        answered = await command.answer(content, piece)
        self._client.unanswered.pop(command.message.id, None)
        return answered

    @asynccontextmanager
    async def typing(self, address: str) -> AsyncIterator[None]:
        async with self._typing.showing(address):
            yield

    async def _signal_typing(self, reply: PendingReply) -> None:
        await self._client.chat(reply.address).typing()


def _outcome(error: discord.HTTPException) -> Exception:
    """What a refused send means. A 403 is mostly about neither the message nor the user, and passes."""
    reason = f"Discord refused the message ({error.status}, code {error.code})"
    if error.code in _CLOSED_TO_US:
        return Blocked(reason)
    if error.status == 403 and error.code not in _CONTENT_REFUSED:
        return SendLater(reason=reason, is_refusal=True)
    # A 401 ends when the token is replaced.
    return (
        SendLater(reason=reason)
        if error.status in (401, 429) or error.status >= 500
        else Undeliverable(reason)
    )
