"""Choosing the recent window: the last messages, shown as turns of the conversation."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise, takewhile

from memory.archive import Message
from memory.archive.threads import SILENCE
from memory.claims.corrections import Correction
from memory.context import wording
from memory.context.budget import Budget
from memory.text import abridge, clip

_FROM_BEFORE = 16  # messages
_LONGEST_STOCK_REPLY = 20  # characters, as in "Good night!"


def window(latest: Sequence[Message], corrected: Sequence[Correction], tokens: int) -> list[Message]:
    """As many of the last messages as fit, oldest first, beginning with the user's or a scheduled one."""
    budget = Budget(tokens)
    kept: list[Message] = []
    for message in latest:
        shorten = abridge if message.role == "assistant" else clip  # a model copies its own gaps
        words = shorten(message.text, tokens // 2)
        shortened = replace(message, text=wording.marked(message, words, corrected))
        text = wording.turn(shortened).text
        if not words or not budget.affords(text):
            break
        budget.spend(text)
        kept.insert(0, shortened)
    while kept and not _may_begin(kept[0]):
        del kept[0]
    return kept


def since_long_ago(latest: Sequence[Message], now: datetime) -> Sequence[Message]:
    """This conversation, and no more than the end of what came before it."""
    times = [now, *(each.at for each in latest)]
    own = sum(1 for _ in takewhile(lambda pair: pair[0] - pair[1] <= SILENCE, pairwise(times)))
    return latest[: own + _FROM_BEFORE]


def has_all(fitting: Sequence[Message], latest: Sequence[Message]) -> bool:
    return not any(map(_may_begin, latest[len(fitting) :]))


def stepped(fitting: list[Message]) -> list[Message]:
    """A window whose start stays the same for several turns, though no turn knows where the last one's was.

    Of the messages in its older half, it begins with the one whose time has the least hash.
    """
    starts = [place for place, each in enumerate(fitting[: len(fitting) // 2 + 1]) if _may_begin(each)]
    start = min(starts, key=lambda place: hashlib.sha256(str(fitting[place].at).encode()).digest(), default=0)
    return fitting[start:]


def held(fitting: list[Message], start: int | None) -> list[Message]:
    """A window that begins where the last one did. When that no longer fits, it drops its older half at once.

    One that slid at every turn would never begin as the server's cached prompt does.
    """
    starts = [place for place, message in enumerate(fitting) if _may_begin(message)]
    if start is None or not starts:
        return fitting
    same = (place for place in starts if fitting[place].id == start)
    return fitting[next(same, starts[len(starts) // 2]) :]


def _may_begin(message: Message) -> bool:
    return message.role == "user" or message.origin == "scheduled"


def with_one_reply(latest: Sequence[Message]) -> list[Message]:
    """Leave out all replies but the last. A small model copies its own, and its slips pile up."""
    last = next((each for each in latest if each.role == "assistant"), None)
    return [each for each in latest if each.role != "assistant" or each is last]


def since_repeated_reply(latest: Sequence[Message]) -> list[Message]:
    """The messages after the last reply that was given twice. A small model would give it for ever."""
    replies = Counter(each.text for each in latest if each.role == "assistant" and each.origin == "typed")
    return list(
        takewhile(lambda each: replies[each.text] < 2 or len(each.text) < _LONGEST_STOCK_REPLY, latest)
    )
