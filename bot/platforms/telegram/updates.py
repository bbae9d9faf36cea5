"""Reads Telegram's updates, as JSON: the library drops or refuses whatever is newer than it is."""

import logging
import re
from datetime import UTC, datetime
from typing import Any, cast

from telegram import Bot, Update

from bot.messages import Attachment, Incoming, in_topic
from bot.platforms.telegram import content, files, rich

log = logging.getLogger(__name__)

POLL_SECONDS = 30
# How the fields begin by which Telegram itself notes something in a chat. Nobody expects an answer.
_SERVICE_FIELDS = (
    "chat_background_set",
    "checklist_tasks_",
    "connected_website",
    "forum_topic_",
    "general_forum_topic_",
    "gift_upgrade_sent",
    "managed_bot_created",
    "message_auto_delete_timer_changed",
    "paid_message_price_changed",
    "pinned_message",
    "poll_option_",
    "proximity_alert_triggered",
    "write_access_allowed",
)


class PollingBot(Bot):
    __slots__ = ()

    async def raw_updates(self, offset: int | None, *, long_poll: bool) -> list[dict[str, Any]]:
        """Confirm the updates before `offset`, and wait for more.

        `get_updates` would refuse the whole batch, for ever, over one update that it cannot parse.
        """
        kinds = [Update.MESSAGE, Update.EDITED_MESSAGE, Update.CALLBACK_QUERY]
        query = {"offset": offset, "timeout": POLL_SECONDS if long_poll else 0, "allowed_updates": kinds}
        updates = await self._post("getUpdates", query, read_timeout=POLL_SECONDS + 10)
        return cast("list[dict[str, Any]]", updates)


def direct_message(update: dict[str, Any], bot: Bot) -> Incoming | None:
    """Translate an update, if it is something that a person sent in a private chat."""
    if query := update.get("callback_query"):
        return _press(query, bot)
    is_edit = "edited_message" in update
    message = update.get("edited_message" if is_edit else "message")
    if not message or not (sender := message.get("from")) or message["chat"]["type"] != "private":
        return None
    if any(field.startswith(_SERVICE_FIELDS) for field in message):
        return None
    text, attachments = _contents(message)
    if is_edit and (not text or "location" in message):  # a live location is edited as it moves
        return None
    chat_id, earlier = str(message["chat"]["id"]), message.get("reply_to_message")
    if earlier and "forum_topic_created" in earlier:  # every message in a topic can come as a reply to that
        earlier = None
    chat = f"{bot.id}:{chat_id}"
    message_id = f"{chat}:{message['message_id']}"
    return Incoming(
        platform="telegram",
        id=f"{message_id} edit {update['update_id']}" if is_edit else message_id,
        sender=str(sender["id"]),
        sender_name=_name(sender),
        address=_address(message),
        at=datetime.fromtimestamp(message["date"], UTC),
        text=_without_bot_name(text, bot.username),
        language=sender.get("language_code"),
        forwarded="forward_origin" in message,
        attachments=attachments,
        # The selected part or, with none, the whole message.
        quoted=_contents(message.get("quote") or earlier or message.get("external_reply") or {})[0] or None,
        replies_to=f"{chat}:{earlier['message_id']}" if earlier else None,
        revises=message_id if is_edit else None,
    )


def _press(query: dict[str, Any], bot: Bot) -> Incoming | None:
    message, sender = query.get("message"), query["from"]
    if not message or message["chat"]["type"] != "private" or not query.get("data"):
        return None
    return Incoming(
        platform="telegram",
        id=f"{bot.id}:press {query['id']}",
        sender=str(sender["id"]),
        sender_name=_name(sender),
        address=_address(message),
        at=datetime.now(UTC),  # Telegram does not say
        text="",
        language=sender.get("language_code"),
        pressed=query["data"],
    )


def _name(sender: dict[str, Any]) -> str:
    return " ".join(filter(None, [sender["first_name"], sender.get("last_name")]))


def _address(message: dict[str, Any]) -> str:
    topic = message.get("message_thread_id") if message.get("is_topic_message") else None
    return in_topic(str(message["chat"]["id"]), topic)


def _contents(message: dict[str, Any]) -> tuple[str, tuple[Attachment, ...]]:
    """A message's text and files. With neither, it is of a kind that we do not know."""
    try:
        text = content.text_of(message)
        attached = [
            files.attachment(message),
            *rich.attachments(message.get("rich_message", {}).get("blocks", ())),
        ]
    except (LookupError, TypeError, AttributeError, RecursionError) as error:
        log.warning("Part of a Telegram message has an unknown form (%s)", type(error).__name__)
        return message.get("text") or message.get("caption", ""), (Attachment(kind="unreadable"),)
    attachments = tuple(filter(None, attached))
    return text, attachments if text.strip() or attachments else (Attachment(kind="unreadable"),)


def _without_bot_name(text: str, username: str) -> str:
    return re.sub(rf"^(/\w+)@{re.escape(username)}\b", r"\1", text, flags=re.IGNORECASE)
