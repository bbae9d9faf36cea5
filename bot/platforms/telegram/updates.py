"""Reads Telegram's updates."""

import re
from typing import Any, cast

from telegram import Bot, Chat, Message, Update

from bot.messages import Attachment, Incoming

POLL_SECONDS = 30


class PollingBot(Bot):
    __slots__ = ()

    async def raw_updates(self, offset: int | None, *, long_poll: bool) -> list[dict[str, Any]]:
        """Confirm the updates before `offset`, and wait for more.

        `get_updates` would refuse the whole batch, for ever, over one update that it cannot parse.
        """
        kinds = [Update.MESSAGE, Update.EDITED_MESSAGE]
        query = {"offset": offset, "timeout": POLL_SECONDS if long_poll else 0, "allowed_updates": kinds}
        updates = await self._post("getUpdates", query, read_timeout=POLL_SECONDS + 10)
        return cast("list[dict[str, Any]]", updates)


def direct_message(update: dict[str, Any], bot: Bot) -> Incoming | None:
    """Translate an update, if it is something that a person sent in a private chat."""
    parsed = Update.de_json(update, bot)
    message = parsed.message or parsed.edited_message
    if not message or not message.from_user or message.chat.type != Chat.PRIVATE:
        return None
    text = message.text or message.caption or ""
    if not text and (parsed.edited_message or not message.effective_attachment):
        return None  # a service message, such as a pin; or a live location that moved
    chat, earlier = f"{bot.id}:{message.chat_id}", message.reply_to_message
    message_id = f"{chat}:{message.message_id}"
    return Incoming(
        platform="telegram",
        id=f"{message_id} edit {parsed.update_id}" if parsed.edited_message else message_id,
        sender=str(message.from_user.id),
        sender_name=message.from_user.full_name,
        address=str(message.chat_id),
        at=message.date,
        text=_without_bot_name(text, bot.username),
        language=message.from_user.language_code,
        forwarded=message.forward_origin is not None,
        attachments=(_attachment(message),) if message.effective_attachment else (),
        quoted=_quoted(message),
        replies_to=f"{chat}:{earlier.message_id}" if earlier else None,
        revises=message_id if parsed.edited_message else None,
    )


def _quoted(message: Message) -> str | None:
    """The words that a message replies to: the selected part or, with none, the whole message."""
    if message.quote:
        return message.quote.text
    if replied_to := message.reply_to_message:
        return replied_to.text or replied_to.caption
    return None


def _attachment(message: Message) -> Attachment:
    if message.photo:
        largest = message.photo[-1]
        return Attachment(kind="photo", size=largest.file_size or 0, reference=largest.file_id)
    if sound := message.voice or message.audio:
        name = getattr(sound, "file_name", None) or "voice.ogg"
        return Attachment(kind="voice", name=name, size=sound.file_size or 0, reference=sound.file_id)
    if (file := message.document) and not message.animation:
        return Attachment.of_file(file.file_name or "file", file.mime_type, file.file_size, file.file_id)
    return Attachment(kind="other")


def _without_bot_name(text: str, username: str) -> str:
    return re.sub(rf"^(/\w+)@{re.escape(username)}\b", r"\1", text, flags=re.IGNORECASE)
