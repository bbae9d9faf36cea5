"""Questions that a button or the next message answers."""

from datetime import datetime, timedelta

from bot.locales import Translator
from bot.store import confirmations
from bot.store.buttons import Choice, Choices
from bot.store.outbox import Recipient
from memory.companion.reminders.when import UnclearTime
from memory.database.connection import Db


async def ask(
    db: Db, chat: Recipient, command: str, argument: str, now: datetime, say: Translator
) -> list[Choice]:
    """Have /confirm call the command's `confirmed` with this argument. The choices are for it alone."""
    key = await confirmations.put(db, chat, command, argument, now)
    return [Choice(say(f"button.{name}"), f"/{name} #{key}", is_final=True) for name in ("confirm", "cancel")]


async def ask_for_words(db: Db, chat: Recipient, unfinished: str, now: datetime, say: Translator) -> Choice:
    """Have the next message complete a command, if it looks like an answer. The choice calls that off."""
    key = await confirmations.put(db, chat, confirmations.ANSWER, unfinished, now)
    return Choice(say("button.cancel"), f"/cancel #{key}", is_final=True)


async def ask_when(
    db: Db, chat: Recipient, command: str, words: str, unclear: UnclearTime, now: datetime, say: Translator
) -> Choices:
    """For a command whose words gave no one time."""
    if unclear.cause in ("no_time", "asked"):
        return [[await ask_for_words(db, chat, f"{command} {words}", now, say)]]
    return [[for_now(label, f"{command} {reworded}")] for label, reworded in unclear.readings.items()]


def for_now(label: str, command: str) -> Choice:
    """A choice whose words, such as "tomorrow", would mean something else if it were made late."""
    return Choice(label, command, is_final=True, lasts=timedelta(minutes=confirmations.MINUTES))
