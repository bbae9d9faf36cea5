"""Turns Discord's events into a queue of direct messages."""

import asyncio

import discord

from bot.platforms.base import Incoming
from bot.platforms.discord_slash import SlashCommand

_WRITTEN_BY_A_PERSON = (discord.MessageType.default, discord.MessageType.reply)


class DirectMessageClient(discord.Client):
    """Each event gets its own task, so handlers queue their message before any await, to keep the order."""

    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # there are no voice calls
        super().__init__(
            intents=discord.Intents(dm_messages=True, guilds=True),  # discord.py warns without `guilds`
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,  # a longer wait is the outbox's job
        )
        self.arrivals: asyncio.Queue[Incoming] = asyncio.Queue()
        self.unanswered: dict[str, SlashCommand] = {}  # by the id of their Incoming

    async def on_message(self, message: discord.Message) -> None:
        is_direct = isinstance(message.channel, discord.DMChannel)
        if not is_direct or message.author.bot or message.type not in _WRITTEN_BY_A_PERSON:
            return
        body = message.message_snapshots[0] if message.message_snapshots else message
        self.arrivals.put_nowait(
            Incoming(
                platform="discord",
                id=str(message.id),
                sender=str(message.author.id),
                sender_name=message.author.display_name,
                address=str(message.channel.id),
                at=message.created_at,
                text=body.content,
                forwarded=body is not message,
                has_attachment=bool(body.attachments or body.stickers or message.poll),
            )
        )

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type is not discord.InteractionType.application_command:
            return
        if not interaction.context.dm_channel:
            return
        command = SlashCommand(interaction)
        self.unanswered = {key: other for key, other in self.unanswered.items() if not other.expired}
        self.unanswered[command.message.id] = command
        self.arrivals.put_nowait(command.message)
        await command.acknowledge()
