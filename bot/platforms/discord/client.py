"""Turns Discord's events into a queue of direct messages."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

import discord

from bot.messages import Attachment, Incoming
from bot.platforms.base import Host
from bot.platforms.discord import buttons, content
from bot.platforms.discord.slash import SlashCommand

_WRITTEN_BY_A_PERSON = (discord.MessageType.default, discord.MessageType.reply)
_NONCE_LIFETIME = timedelta(minutes=1)  # at the least
_CLOCK_SKEW = timedelta(seconds=5)


def direct_message(message: discord.Message) -> Incoming | None:
    """Translate a message, if it is something that a person sent in a DM."""
    if message.channel.type is not discord.ChannelType.private:
        return None
    if message.author.bot or message.type not in _WRITTEN_BY_A_PERSON:
        return None
    text, attachments = content.text_of(message), content.attachments(message)
    is_forward = bool(message.message_snapshots)
    reference = None if is_forward else message.reference
    replied_to = reference.resolved if reference else None
    return Incoming(
        platform="discord",
        id=str(message.id),
        sender=str(message.author.id),
        sender_name=message.author.display_name,
        address=str(message.channel.id),
        at=message.created_at,
        text=text,
        forwarded=is_forward,
        attachments=attachments if text.strip() or attachments else (Attachment(kind="unreadable"),),
        quoted=content.text_of(replied_to) if isinstance(replied_to, discord.Message) else None,
        replies_to=str(reference.message_id) if reference else None,
    )


class DirectMessageClient(discord.Client):
    """Puts direct messages on `arrivals`.

    Each event gets its own task, so handlers queue their message before any await, to keep the order.
    """

    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False  # there are no voice calls
        super().__init__(
            intents=discord.Intents(dm_messages=True, guilds=True),  # discord.py warns without `guilds`
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,  # a longer wait is the outbox's job
        )
        # None marks a new session, before which messages may have been missed.
        self.arrivals: asyncio.Queue[Incoming | None] = asyncio.Queue()
        self.unanswered: dict[str, SlashCommand] = {}  # by the id of their Incoming
        self.host: Host | None = None

    def chat(self, address: str) -> discord.PartialMessageable:
        return self.get_partial_messageable(int(address), type=discord.ChannelType.private)

    async def has_arrived(self, address: str, text: str, tried_at: datetime) -> bool:
        """Whether an earlier send got through, by the chat's history.

        A nonce prevents duplicates for only a few minutes, and not for answers to commands.
        """
        is_old = discord.utils.utcnow() - tried_at > _NONCE_LIFETIME
        after = tried_at - _CLOCK_SKEW if is_old else tried_at
        async for message in self.chat(address).history(after=after, limit=200):
            if message.author == self.user and message.content.strip() == text.strip():
                return True
        return False

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        await super().before_identify_hook(shard_id, initial=initial)
        if self.host and not initial:  # the adapter asks before the first, when no socket is open yet
            await self.host.before_login()

    async def on_connect(self) -> None:
        self.arrivals.put_nowait(None)

    async def on_message(self, message: discord.Message) -> None:
        if incoming := direct_message(message):
            self.arrivals.put_nowait(incoming)

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        edited_at = event.message.edited_at  # a link preview that appears is no edit
        if edited_at and (new := direct_message(event.message)) and new.text:
            self.arrivals.put_nowait(
                replace(new, id=f"{new.id} edit {edited_at.timestamp()}", revises=new.id)
            )

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        if event.guild_id is None:
            deletion = Incoming(
                platform="discord",
                id=f"{event.message_id} deleted",
                sender="",  # Discord does not say
                sender_name="",
                address=str(event.channel_id),
                at=discord.utils.utcnow(),
                text="",
                revises=str(event.message_id),
            )
            self.arrivals.put_nowait(deletion)

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if not interaction.context.dm_channel:
            return
        if interaction.type is discord.InteractionType.component:
            self.arrivals.put_nowait(buttons.incoming(interaction, pressed=buttons.key_of(interaction)))
            await buttons.acknowledge(interaction)
        if interaction.type is not discord.InteractionType.application_command:
            return
        command = SlashCommand(interaction)
        self.unanswered = {key: other for key, other in self.unanswered.items() if not other.expired}
        self.unanswered[command.message.id] = command
        self.arrivals.put_nowait(command.message)
        await command.acknowledge()
