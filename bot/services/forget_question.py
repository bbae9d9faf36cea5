"""A preview of forgetting as a chat shows it, and what is kept of it until /confirm."""

import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from bot.locales import Translator
from bot.services import erasing
from bot.store import confirmations
from bot.store.outbox import Recipient
from memory.database.connection import Db
from memory.lifecycle.forgetting import Item, Preview, Selection

EVERYTHING = ("everything", "semua", "semuanya")

_SHOWN = 5  # of each group, at first
_PAGE = 25


@dataclass(frozen=True)
class Question:
    selection: Selection
    numbered: Sequence[str] = ()  # keys, from 1. A number means the same for as long as the question is open.

    @classmethod
    def loads(cls, text: str) -> Self:
        chosen, kept, numbered = json.loads(text)
        return cls(Selection.of(*chosen, kept=kept), numbered)

    def dumps(self) -> str:
        parts = [sorted(self.selection.asked.all), sorted(self.selection.kept.all), self.numbered]
        return json.dumps(parts, ensure_ascii=False)

    def showing(self, preview: Preview) -> "Question":
        keys = (each.key for each in (*preview.items, *preview.offers))
        return Question(preview.selection, list(dict.fromkeys([*self.numbered, *keys])))


async def open_in(db: Db, chat: Recipient, now: datetime) -> Question | Literal["everything"] | None:
    action, argument = await confirmations.get(db, chat, now) or ("", "")
    if action != "forget":
        return None
    return "everything" if argument in EVERYTHING else Question.loads(argument)


def pages(preview: Preview) -> int:
    return -(-(len(preview.items) + len(preview.offers)) // _PAGE)


def is_abridged(preview: Preview) -> bool:
    """Whether the start of each group leaves some out."""
    sizes = (Counter(each.group for each in items).values() for items in (preview.items, preview.offers))
    return max(itertools.chain(*sizes), default=0) > _SHOWN + 1


def describe(
    say: Translator, preview: Preview, question: Question, now: datetime, page: int = 0, *, unstored: int = 0
) -> str:
    """The start of each group or, with a page, that much of the whole list.

    `now` is in the person's zone. `unstored` counts messages that will go, and are not in the archive yet.
    """
    numbers = {key: number for number, key in enumerate(question.numbered, 1)}

    def groups(items: Sequence[Item]) -> Iterator[str]:
        for group, members in itertools.groupby(items, lambda each: each.group):
            lines = [f"{numbers[each.key]}. {_line(say, each, now)}" for each in members]
            if not page and len(lines) > _SHOWN + 1:
                lines[_SHOWN:] = [say("forget.more", count=len(lines) - _SHOWN)]
            yield "\n".join([say(f"forget.groups.{group}"), *lines])

    items, offers, paging = preview.items, preview.offers, []
    if page and (last := pages(preview)):
        page = min(page, last)
        shown = [*items, *offers][(page - 1) * _PAGE : page * _PAGE]
        items, offers = ([each for each in shown if each in some] for some in (items, offers))
        paging = [say.page(page, last, "/forget list")] if last > 1 else []

    is_empty = preview.plan.is_empty
    sections = [
        say("forget.nothing")
        if is_empty
        else say("forget.preview", what=erasing.tally(say, preview.plan, unstored=unstored))
    ]
    sections += groups(items)
    if kept := sorted(numbers[each] for each in question.selection.kept.all if each in numbers):
        sections.append(say("forget.kept", numbers=" ".join(map(str, kept))))
    if offers:
        sections += [say("forget.offers", number=numbers[offers[0].key]), *groups(offers)]
    if not is_empty:
        first = numbers[preview.items[0].key] if preview.items else 1
        paging += [say("forget.narrow", number=first), say("forget.ask", minutes=confirmations.MINUTES)]
    return "\n\n".join([*sections, *paging])


def _line(say: Translator, item: Item, now: datetime) -> str:
    label = erasing.label(say, item, now)
    line = " ".join(filter(None, [erasing.text(say, item), label and f"({label})"]))
    return f"{line}\n   {say('forget.left', text=item.left)}" if item.left else line
