"""Discord's slash commands: the menu, and the answers that Discord waits for."""

import asyncio
import io
import logging
import time
from contextlib import suppress
from typing import Any, cast

import aiohttp
import discord

from bot.messages import File, Outgoing
from bot.platforms.base import MenuEntry
from bot.platforms.discord import buttons

log = logging.getLogger(__name__)

COMMIT_WAIT = 1.5  # Discord allows three seconds for a first response
LIFETIME = 14 * 60  # and fifteen minutes for the answer
_MAX_DESCRIPTION = 100
_BOT_DM_CONTEXT = 1
_SERVER_INSTALL, _USER_INSTALL = 0, 1


def definition(entry: MenuEntry, *, for_accounts: bool) -> dict[str, Any]:
    """Describe a command as Discord's API wants it, and whether people who share no server get it too."""
    described = {
        "description": entry.descriptions["en"][:_MAX_DESCRIPTION],
        "description_localizations": {
            locale.value: description[:_MAX_DESCRIPTION]
            for locale in discord.Locale
            if (description := entry.descriptions.get(locale.value.partition("-")[0]))
        },
    }
    string = discord.AppCommandOptionType.string.value
    options = [{"name": entry.argument, "type": string, **described}] if entry.argument else []
    where = {
        "contexts": [_BOT_DM_CONTEXT],
        "integration_types": [_SERVER_INSTALL, _USER_INSTALL] if for_accounts else [_SERVER_INSTALL],
    }
    return {"name": entry.name, "options": options, **where, **described}


def files_of(piece: Outgoing) -> list[discord.File]:
    file = piece.file
    if piece.picture:
        file = File("picture.png" if piece.picture.startswith(b"\x89PNG") else "picture.jpg", piece.picture)
    return [discord.File(io.BytesIO(file.content), file.name)] if file else []


class SlashCommand:
    """One use of a command, from its arrival until it is answered."""

    def __init__(self, interaction: discord.Interaction) -> None:
        data = cast("dict[str, Any]", interaction.data)
        arguments = [str(option["value"]) for option in data.get("options", ())]
        self.message = buttons.incoming(interaction, text=" ".join([f"/{data['name']}", *arguments]))
        self.stored = asyncio.Event()
        self._interaction = interaction
        self._arrived = time.monotonic()
        self._responding = asyncio.Lock()  # an answer can overtake the deferral

    @property
    def expired(self) -> bool:
        return time.monotonic() - self._arrived > LIFETIME

    async def acknowledge(self) -> None:
        """Tell Discord that an answer is coming: once the command is stored, if that is soon enough."""
        with suppress(TimeoutError):
            async with asyncio.timeout(COMMIT_WAIT):
                await self.stored.wait()
        async with self._responding:
            if self._interaction.response.is_done():
                return
            try:
                await self._interaction.response.defer(thinking=True)
            except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
                log.warning("Could not acknowledge a Discord command (%s)", type(error).__name__)

    async def answer(self, content: str, piece: Outgoing) -> bool:
        """Send the answer. Return False if Discord has stopped waiting for one."""
        async with self._responding:
            try:
                if self._interaction.response.is_done():
                    await self._interaction.followup.send(
                        content, files=files_of(piece), view=buttons.view_of(piece), suppress_embeds=True
                    )
                else:
                    await self._interaction.response.send_message(
                        content, files=files_of(piece), view=buttons.view_of(piece), suppress_embeds=True
                    )
            except discord.HTTPException as error:
                if error.status == 429 or error.status >= 500:
                    raise
                return False
        return True
