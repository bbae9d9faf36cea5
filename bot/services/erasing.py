"""What chat and the memory page share of forgetting: reading what is meant, and wording the preview."""

from datetime import datetime

from bot.locales import Translator
from bot.store.tables import TABLES
from memory import Memory
from memory.database.connection import Connection
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting import Item, Preview, Selection
from memory.lifecycle.forgetting.planning import Plan
from memory.lifecycle.forgetting.selection import day_key
from memory.text import one_line, periods, terms


async def preview(memory: Memory, person_id: int, selection: Selection) -> Preview:
    return await forgetting.preview(memory.pool, memory.embedder, TABLES, person_id, selection)


async def erase(db: Connection, person_id: int, selection: Selection) -> Plan:
    return await forgetting.forget(db, TABLES, person_id, selection)


async def erase_everything(db: Connection, person_id: int) -> None:
    await forgetting.forget_everything(db, TABLES, person_id)


def day_in(phrase: str, now: datetime) -> str | None:
    """The key of the day that a phrase names, if it says nothing else. `now` is in the person's zone."""
    text = one_line(phrase).lower()
    period = periods.find(text, now) or periods.find(f"on {text}", now)
    if not period or (period.end - period.start).days != 1:
        return None
    rest = set(terms.content_words(text)) - set(terms.words(period.phrase))
    return None if rest else day_key(period.start.date(), now)


def tally(say: Translator, plan: Plan, *, unstored: int = 0) -> str:
    counted = say(
        "forget.tally",
        messages=len(plan.erased_ids) + unstored,
        facts=len(plan.facts),
        lessons=len(plan.lessons),
    )
    if plan.cuts:
        counted += say("forget.cuts", count=len(plan.cuts))
    if plan.rows:
        counted += say("forget.others", count=len(plan.rows))
    return counted


def text(say: Translator, item: Item) -> str:
    return say.fact(item.fact) if item.fact else item.text


def label(say: Translator, item: Item, now: datetime) -> str:
    """What an item is, and from when. It is empty where its group says that."""
    kind = f"forget.kinds.{item.kind}"
    parts = [
        item.speaker or (say(kind) if kind in say else ""),
        say.stamp(item.at.astimezone(now.tzinfo)) if item.at else "",
        say("forget.count", count=item.count) if item.group in ("exchanges", "whole") else "",
        say("forget.file") if item.has_file else "",
    ]
    return ", ".join(filter(None, parts))
