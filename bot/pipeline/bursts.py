"""Choosing what a turn answers: one command, or the messages that came in a burst."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from bot.store import inbox, situation
from bot.store.inbox import InboxItem
from bot.store.situation import Circumstance
from memory import Message, Person, people
from memory.database.connection import Db
from memory.database.query import together

_LONGEST_BURST = 8  # pauses, after which messages are answered even if more keep coming
_ALBUM = 3  # times the pause, since files are slower to send


@dataclass(frozen=True, kw_only=True)
class Waiting:
    """A person, and all that they are waiting to have answered."""

    person: Person
    items: list[InboxItem]
    messages: list[Message]  # those of the items that are in the archive
    circumstances: list[Circumstance]


async def wait_for_pause(db: Db, person_id: int, pause: float) -> Waiting | None:
    """Return what is waiting once the person has paused for so many seconds, or None if they are gone."""
    while True:
        person, items, messages, circumstances = await together(
            db,
            people.get_query(person_id),
            inbox.waiting_query(person_id),
            inbox.messages_query(person_id),
            situation.query(person_id),
        )
        if (wait := _burst_left(items, pause)) <= 0:
            return (
                Waiting(person=person, items=items, messages=messages, circumstances=circumstances)
                if person
                else None
            )
        await asyncio.sleep(wait)


def next_turn(queue: Sequence[InboxItem]) -> list[InboxItem]:
    """One command, or the messages that came in a row from one place and get one reply.

    Messages that were put off keep their order: a new one brings them all back, and only commands pass them.
    """
    messages_due = any(item.is_due for item in queue if not item.command)
    ready = [item for item in queue if (item.is_due if item.command else messages_due)]
    if not ready or ready[0].command:
        return [item for item in ready[:1] if not item.is_fetching]
    turn: list[InboxItem] = []
    for item in ready:
        is_elsewhere = (item.platform, item.address) != (ready[0].platform, ready[0].address)
        changes_privacy = item.is_message and any(
            bool(item.private_id) != bool(each.private_id) for each in turn if each.is_message
        )
        if item.command or is_elsewhere or changes_privacy:
            break
        turn.append(item)
    return [] if any(item.is_fetching for item in turn) else turn


def _burst_left(queue: Sequence[InboxItem], pause: float) -> float:
    """Seconds to wait for more of the same thought. Whatever else comes after it ends the wait."""
    turn = next_turn(queue)
    if not turn or turn[0].command or turn[-1] != queue[-1] or turn[0].account_id is None:
        return 0
    pause *= _ALBUM if turn[-1].file_kind else 1
    return min(pause - turn[-1].waited, pause * _LONGEST_BURST - turn[0].waited)
