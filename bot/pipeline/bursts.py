"""Choosing what a turn answers: one command, or the messages that came in a burst."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from bot import commands
from bot.commands.base import parse_command
from bot.store import inbox, situation
from bot.store.inbox import InboxItem
from bot.store.situation import Circumstance
from memory import Message, Person, people
from memory.database.connection import Db
from memory.database.query import together

PATIENCE = 2.0  # seconds for which a command waits for the messages before it
_ALWAYS_PASS = ("status", "help")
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
    """One command, one routine, or the messages that came in a row from one place and get one reply.

    Messages that were put off keep their order: a new one brings them all back, and only commands pass them.
    """
    if stop := stop_in(queue):
        return [stop]
    messages_due = any(item.is_due for item in queue if not item.is_alone)
    ready = [item for item in queue if (item.is_due if item.is_alone else messages_due)]
    if not ready or ready[0].is_alone:
        return passing(queue) if ready and ready[0].is_fetching else ready[:1]
    turn: list[InboxItem] = []
    for item in ready:
        is_elsewhere = (item.platform, item.address) != (ready[0].platform, ready[0].address)
        changes_privacy = item.is_message and any(
            bool(item.private_id) != bool(each.private_id) for each in turn if each.is_message
        )
        if item.is_alone or is_elsewhere or changes_privacy:
            break
        turn.append(item)
    return passing(queue) if any(item.is_fetching for item in turn) else turn


def stop_in(queue: Sequence[InboxItem]) -> InboxItem | None:
    """A /stop, which waits for nothing."""
    return next(
        (each for each in queue if parse_command(each.command or "") == ("stop", "") and each.is_due), None
    )


def passing(queue: Sequence[InboxItem]) -> list[InboxItem]:
    """A command that may pass a slow reply or download. Only /status and /help pass another command."""
    waiting = [item for item in queue if item.command]
    for item in waiting:
        name, _ = parse_command(item.command or "") or ("", "")
        is_free = name in _ALWAYS_PASS or (item is waiting[0] and not commands.keeps_its_place(name))
        if is_free and item.is_due and item.waited >= PATIENCE and not item.file_kind:
            return [item]
    return []


def _burst_left(queue: Sequence[InboxItem], pause: float) -> float:
    """Seconds to wait for more of the same thought. Whatever else comes after it ends the wait."""
    turn = next_turn(queue)
    if not turn or turn[0].command or turn[-1] != queue[-1] or turn[0].account_id is None:
        return 0
    pause *= _ALBUM if turn[-1].file_kind else 1
    return min(pause - turn[-1].waited, pause * _LONGEST_BURST - turn[0].waited)
