"""What was learned in a week or a month, with each fact's words and the buttons to put it right."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from aiohttp import web

from bot.web import calendars
from bot.web.calendars import Span
from bot.web.context import PAGE_SIZE, PageContext
from memory import Claim, claims, lessons
from memory.lessons import Lesson
from memory.text.ids import parse_id

_WEEK = timedelta(days=7)
_MOST_WEEKS = 5000


@dataclass(frozen=True, kw_only=True)
class Learned:
    facts: list[Claim]
    has_more: bool
    lessons: list[Lesson]


async def between(
    context: PageContext, since: datetime, before: datetime, limit: int, offset: int = 0
) -> Learned:
    facts = await claims.learned_between(context.pool, context.person.id, since, before, limit + 1, offset)
    taught = [] if offset else await lessons.in_force(context.pool, context.person.id)
    return Learned(
        facts=facts[:limit],
        has_more=len(facts) > limit,
        lessons=[each for each in taught if since <= each.learned_at < before],
    )


async def show(context: PageContext) -> web.Response:
    weeks = min(parse_id(context.query("weeks")) or 0, _MOST_WEEKS)  # ago
    before = calendars.of(context, "day", context.now).next.start(context) - weeks * _WEEK
    since, here = before - _WEEK, f"/learned?weeks={weeks}"
    if first := calendars.parse_day(context.query("month") + "-01"):
        (since, before), here = Span("month", first).bounds(context), f"/learned?month={first:%Y-%m}"
    return context.render(
        "learned",
        learned=await between(context, since, before, PAGE_SIZE, context.offset),
        month=first and Span("month", first),
        days=(context.day(since), context.day(before - timedelta(days=1))),
        weeks=weeks,
        here=f"{here}&page={context.page}",
    )
