"""Telling the model of its situation."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.store.inbox import InboxItem
from bot.store.situation import Circumstance
from memory import prompts

_PHRASES = prompts.table("context")["situation"]


def in_words(known: Sequence[Circumstance], item: InboxItem, now: datetime) -> Iterator[str]:
    if item.is_again:
        yield _PHRASES["again"]
    for each in known:
        if not each.expires_at or each.expires_at <= now:
            continue
        if each.kind == "unread":
            yield _PHRASES["unread_file"].format(notice=each.detail)
        elif each.address == item.address:
            yield _PHRASES["forget" if each.detail == "forget" else "confirm"].format(action=each.detail)


def attached(known: Sequence[Circumstance]) -> list[int]:
    return [int(each.detail) for each in known if each.kind == "attached"]
