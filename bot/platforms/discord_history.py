"""Reading a DM's history, since Discord replays nothing to a bot that was away."""

import asyncio
import logging
from datetime import datetime, timedelta

import aiohttp
import discord

from bot.platforms.base import Chat, Host
from bot.platforms.discord_client import DirectMessageClient, direct_message
from bot.platforms.patience import growing_pauses, hand_over
from memory.database.connection import CONNECTION_LOST

log = logging.getLogger(__name__)

_NONCE_LASTS = timedelta(minutes=1)  # at the least
_CLOCK_SKEW = timedelta(seconds=5)


async def catch_up(client: DirectMessageClient, host: Host) -> None:
    """Live messages wait behind this, or one would move a chat's place past what was missed."""
    for pause in growing_pauses():
        try:
            for chat in await host.chats():
                await _catch_up_with(client, host, chat)
            return
        except (discord.DiscordException, aiohttp.ClientError, *CONNECTION_LOST) as error:
            log.warning("Could not catch up on Discord (%s); retrying in %g s", type(error).__name__, pause)
        await asyncio.sleep(pause)


async def _catch_up_with(client: DirectMessageClient, host: Host, chat: Chat) -> None:
    try:
        address = chat.address or str((await client.http.start_private_message(chat.sender))["id"])
        after = discord.Object(chat.last_id) if chat.last_id else chat.since
        async for message in client.chat(address).history(after=after, limit=None):
            if incoming := direct_message(message):
                await hand_over(incoming, host)
    except discord.HTTPException as error:
        if error.status == 429 or error.status >= 500:
            raise
        log.warning(
            "Could not read the DM with discord:%s (%s, code %s)", chat.sender, error.status, error.code
        )
    except (LookupError, TypeError, ValueError) as error:
        log.warning("Skipped unreadable history of discord:%s (%s)", chat.sender, type(error).__name__)


async def has_arrived(client: DirectMessageClient, address: str, content: str, tried_at: datetime) -> bool:
    """Whether an earlier attempt got through. A nonce tells for only a few minutes, and not for commands."""
    is_old = discord.utils.utcnow() - tried_at > _NONCE_LASTS
    after = tried_at - _CLOCK_SKEW * is_old
    async for message in client.chat(address).history(after=after, limit=200):
        if message.author == client.user and message.content.strip() == content.strip():
            return True
    return False
