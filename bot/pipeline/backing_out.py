"""A "no" to a question that awaits /confirm. It takes no model, so that it works when none answers."""

from collections.abc import Sequence
from datetime import datetime

from bot.locales import Translator
from bot.store import confirmations, inbox, outbox
from bot.store.inbox import InboxItem
from memory import Message, Person, archive
from memory.database.leases import Lease
from memory.text import lowered, terms
from memory.text.languages import cue

_MOST_SCANNED = 200  # characters
_BARE = 3  # words in a message that only says no


async def handle(
    lease: Lease, person: Person, turn: Sequence[InboxItem], asked: Sequence[Message], now: datetime
) -> bool:
    """Close the question if these messages refuse it, and say whether they need no other answer."""
    texts = [lowered(each.text[:_MOST_SCANNED]).strip() for each in asked]
    refusals = [text for text in texts if cue("backs_out").search(text)]
    if not refusals or not await confirmations.get(lease.pool, turn[-1].sender, now):
        return False
    is_bare = refusals == texts and all(len(terms.words(text)) <= _BARE for text in texts)
    async with lease.transaction() as db:
        await confirmations.take(db, turn[-1].sender, now)
        await outbox.add(db, turn[-1].sender, Translator(person.language)("confirm.cancelled"))
        if is_bare:
            await archive.set_aside(db, person.id, inbox.message_ids(turn))
            await inbox.finish(db, turn)
    return is_bare
