"""The archive by time: a calendar of its years, and a page for each year, month and day."""

from aiohttp import web

from bot.web import calendars, transcript
from bot.web.calendars import Span, Unit
from bot.web.context import PAGE_SIZE, PageContext
from bot.web.pages import learned, search
from bot.web.repeats import see_other
from memory import archive, state
from memory.archive import activity, chats, summaries

_LEARNED = 8  # facts on a month's page
_DAY_SIZE = 50  # messages


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    if search.is_asked(context):
        return await search.show(context)
    if wanted := calendars.parse_day(context.query("until")):
        return see_other(Span("day", wanted).path)
    first, last = await activity.first_since(pool, person_id), await activity.last_before(pool, person_id)
    months = []
    if first and last and context.page == 1:
        start, end = (calendars.of(context, "year", each) for each in (first, last))
        months = await calendars.cells(context, "month", start.first, end.last)
    listed = await chats.conversations(pool, person_id, PAGE_SIZE + 1, context.offset)
    return context.render(
        "journal",
        size=await archive.size(pool, person_id),
        filters=await search.choices(context),
        years=calendars.grouped(months, "year"),
        conversations=listed[:PAGE_SIZE],
        has_next=len(listed) > PAGE_SIZE,
    )


async def year(context: PageContext) -> web.Response:
    span = _asked(context, "year")
    days = await calendars.cells(context, "day", span.first, span.last)
    return await _render(context, span, months=calendars.grouped(days, "month"))


async def month(context: PageContext) -> web.Response:
    pool, person_id, span = context.pool, context.person.id, _asked(context, "month")
    since, before = span.bounds(context)
    listed = await chats.conversations(
        pool, person_id, PAGE_SIZE + 1, context.offset, since=since, before=before
    )
    return await _render(
        context,
        span,
        summary=await summaries.overview(pool, person_id, f"{span.first:%Y-%m}"),
        days=await calendars.cells(context, "day", span.first, span.last),
        learned=await learned.between(context, since, before, _LEARNED),
        felt=await state.felt(pool, person_id, since, before),
        conversations=listed[:PAGE_SIZE],
        has_next=len(listed) > PAGE_SIZE,
    )


async def day(context: PageContext) -> web.Response:
    span = _asked(context, "day")
    said = await chats.said_between(
        context.pool, context.person.id, *span.bounds(context), _DAY_SIZE + 1, (context.page - 1) * _DAY_SIZE
    )
    return await _render(
        context,
        span,
        bubbles=await transcript.bubbles(context, said[:_DAY_SIZE]),
        has_next=len(said) > _DAY_SIZE,
    )


def _asked(context: PageContext, unit: Unit) -> Span:
    parts = (context.request.match_info.get(name, "1").zfill(2) for name in ("year", "month", "day"))
    if not (first := calendars.parse_day("-".join(parts))):
        raise web.HTTPNotFound
    return Span(unit, first)


async def _render(context: PageContext, span: Span, **values: object) -> web.Response:
    neighbours = await calendars.neighbours(context, span)
    return context.render(span.unit, status=200, span=span, neighbours=neighbours, **values)
