"""Choosing the recent window: the last messages, shown as turns of the conversation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from memory.archive import Message
from memory.context import wording
from memory.context.budget import Budget
from memory.text import abridge, clip

_LONGEST_STOCK_REPLY = 20  # characters, as in "Good night!"


def window(latest: Sequence[Message], tokens: int) -> list[Message]:
    """As many of the last messages as fit, oldest first, beginning with the user's or a scheduled one."""
    budget = Budget(tokens)
    kept: list[Message] = []
    for message in latest:
        shorten = abridge if message.role == "assistant" else clip  # a model copies its own gaps
        shortened = replace(message, text=shorten(message.text, tokens // 2))
        text = wording.turn(shortened).text
        if not shortened.text or not budget.affords(text):
            break
        budget.spend(text)
        kept.insert(0, shortened)
    while kept and kept[0].role != "user" and kept[0].origin != "scheduled":
        del kept[0]
    return kept


def since_repeated_reply(latest: Sequence[Message]) -> list[Message]:
    """The messages after the last reply that was given twice. A small model would give it for ever."""
    replies = Counter(each.text for each in latest if each.role == "assistant" and each.origin == "typed")
    return list(
        takewhile(lambda each: replies[each.text] < 2 or len(each.text) < _LONGEST_STOCK_REPLY, latest)
    )
