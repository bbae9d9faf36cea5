"""Deciding whether a message is let in."""

from datetime import datetime, timedelta

from bot.commands.base import parse_command
from bot.locales import Translator
from bot.messages import Incoming
from bot.services import linking
from bot.settings.values import AllowList
from bot.store import accounts, codes, inbox, outbox
from bot.store.accounts import Account
from bot.store.buttons import Choice
from bot.store.outbox import Recipient
from bot.store.rate_limits import RateLimit
from memory import Person, people
from memory.database.connection import Connection
from memory.text import languages

_REFUSALS = RateLimit(name="refusals", allowance=1, window=timedelta(days=1))
# One more than the wrong guesses allowed, to say that there were too many. Then silence.
_ANSWERS_TO_CODES = RateLimit(
    name="answers to codes",
    allowance=linking.WRONG_GUESSES.allowance + 1,
    window=linking.WRONG_GUESSES.window,
)


async def admit(db: Connection, incoming: Incoming, allow: AllowList) -> Account | None:
    """Return the sender's account, with this message noted as its latest, or None for a stranger."""
    if account := await accounts.note_activity(db, incoming):
        return account
    # This is a first message, or the person was merged into another just now.
    if account := await account_of(db, incoming, allow):
        await accounts.note_activity(db, incoming)
    return account


async def account_of(db: Connection, incoming: Incoming, allow: AllowList) -> Account | None:
    """The sender's account, which the allow list may create now."""
    if account := await accounts.find(db, incoming.platform, incoming.sender):
        return account
    if (incoming.platform, incoming.sender) not in allow:
        return None
    name = allow[incoming.platform, incoming.sender]
    # The name counts at first contact only, or a detached account would walk straight back in.
    if name and not await accounts.was_ever_attached(db, incoming.platform, incoming.sender):
        person = await people.find_or_create(db, name)
    else:
        # Nobody may take, by their display name, a memory that the list keeps for someone else.
        reserved = filter(None, allow.values())
        person = await people.create_like(db, incoming.sender_name, reserved=reserved)
    return await accounts.attach(db, person.id, incoming)


async def handle_stranger(db: Connection, incoming: Incoming, now: datetime) -> None:
    """Let a stranger in on a good code, or turn them away. Their words are stored nowhere."""
    say = Translator(languages.detect(incoming.text) or incoming.language)
    sender = incoming.platform, incoming.sender
    recipient = Recipient.answering(incoming)

    if (code := _code_in(incoming.text)) is None:
        if await _REFUSALS.take(db, *sender, now):
            await outbox.add(db, recipient, say("notice.stranger"))
    elif await _ANSWERS_TO_CODES.take(db, *sender, now) and await inbox.is_new(db, incoming):
        outcome = await linking.check(db, *sender, codes.digest(code), now, say)
        if isinstance(outcome, Person):
            await codes.redeem(db, codes.digest(code))
            account = await accounts.attach(db, outcome.id, incoming)
            await linking.tell_other_accounts(db, outcome, account, "link.told")
            say = Translator(outcome.language or say.language)
            welcome = [[Choice(say("button.begin"), "/start", is_final=True)]]
            text = say("link.done", name=say.name(outcome))
            await outbox.add(db, Recipient.answering(incoming, outcome.id), text, choices=welcome)
        else:
            await outbox.add(db, recipient, outcome)


def _code_in(text: str) -> str | None:
    match parse_command(codes.as_command(text) or text):
        case ("link" | "start", code) if code:
            return code
    return None
