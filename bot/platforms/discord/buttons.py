"""Discord's buttons: drawing them, and reading a press."""

import logging
from typing import Any, cast

import aiohttp
import discord

from bot.messages import Incoming, Outgoing, is_final

log = logging.getLogger(__name__)


def view_of(piece: Outgoing) -> Any:
    if not piece.buttons:
        return discord.utils.MISSING
    view = discord.ui.View(timeout=None)
    for number, row in enumerate(piece.buttons):
        for each in row:
            view.add_item(discord.ui.Button(label=each.label, custom_id=each.key, row=number))
    view.stop()  # or discord.py would keep it, to listen for presses itself
    return view


def incoming(interaction: discord.Interaction, *, text: str = "", pressed: str | None = None) -> Incoming:
    return Incoming(
        platform="discord",
        id=str(interaction.id),
        sender=str(interaction.user.id),
        sender_name=interaction.user.display_name,
        address=str(interaction.channel_id),
        at=interaction.created_at,
        text=text,
        language=str(interaction.locale.value),
        pressed=pressed,
    )


def key_of(interaction: discord.Interaction) -> str:
    return str(cast("dict[str, Any]", interaction.data)["custom_id"])


async def acknowledge(interaction: discord.Interaction) -> None:
    """Take away buttons that are settled. The answer follows as a message of its own."""
    try:
        if is_final(key_of(interaction)):
            await interaction.response.edit_message(view=None)
        else:
            await interaction.response.defer()
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        log.warning("Could not acknowledge a Discord button (%s)", type(error).__name__)
