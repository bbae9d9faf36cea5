"""Asking before something that cannot be undone."""

from datetime import datetime

from bot.locales import Translator
from bot.store import confirmations
from bot.store.buttons import Choice
from bot.store.outbox import Recipient
from memory.database.connection import Db


async def ask(
    db: Db, chat: Recipient, command: str, argument: str, now: datetime, say: Translator
) -> list[Choice]:
    """Have /confirm call the command's `confirmed` with this argument. The choices are for it alone."""
    key = await confirmations.put(db, chat, command, argument, now)
    return [Choice(say(f"button.{name}"), f"/{name} #{key}", is_final=True) for name in ("confirm", "cancel")]
