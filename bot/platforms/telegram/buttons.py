"""Telegram's inline keyboards, and acknowledging a press."""

from contextlib import suppress
from typing import Any

from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.error import TelegramError

from bot.messages import Outgoing, is_final


def keyboard(piece: Outgoing) -> InlineKeyboardMarkup | None:
    rows = [
        [InlineKeyboardButton(each.label, callback_data=each.key) for each in row] for row in piece.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None


async def acknowledge(bot: Bot, query: dict[str, Any]) -> None:
    """Stop the button's spinner, and take away buttons that are settled. Either fails if it is late."""
    with suppress(TelegramError):
        await bot.answer_callback_query(query["id"])
    if is_final(query["data"]):
        with suppress(TelegramError):
            await bot.edit_message_reply_markup(
                query["message"]["chat"]["id"], query["message"]["message_id"]
            )
