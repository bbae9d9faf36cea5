"""The eight channels over some days or a month, with that period's feelings and topics."""

from datetime import datetime, timedelta

import numpy as np
from aiohttp import web

from bot.web import calendars
from bot.web.calendars import Span
from bot.web.context import PageContext
from memory import state
from memory.state import channels

SPANS = (14, 90, 365)  # days
_POINTS = 112
_SAMPLES = 6  # for each point, since a mood can come and go between two
_TICKS = 4


async def show(context: PageContext) -> web.Response:
    pool, person_id, now = context.pool, context.person.id, context.now
    days = next((each for each in SPANS if str(each) == context.query("days")), SPANS[1])
    since, until, month = now - timedelta(days=days), now, None
    if (first := calendars.parse_day(context.query("month") + "-01")) and first <= now.date():
        month = Span("month", first)
        since, until = month.start(context), min(month.next.start(context) - timedelta(microseconds=1), now)
    samples = np.array(await state.course(pool, person_id, _evenly(since, until, _POINTS * _SAMPLES)))
    curves = samples.reshape(_POINTS, _SAMPLES, -1).mean(axis=1)
    curves[-1] = samples[-1]  # which the label gives
    is_by_day = month or days == SPANS[0]
    return context.render(
        "state",
        month=month,
        neighbours=month and await calendars.neighbours(context, month),
        notable=channels.notable(tuple(samples[-1])) if until == now else None,
        felt=await state.felt(pool, person_id, since, until + timedelta(microseconds=1)),
        charts=[
            {
                "name": channel.name,
                "level": curve[-1],
                "baseline": 100 * (1 - channel.baseline),
                "points": " ".join(
                    f"{100 * step / (_POINTS - 1):.2f},{100 * (1 - value):.1f}"
                    for step, value in enumerate(curve)
                ),
            }
            for channel, curve in zip(channels.CHANNELS, curves.T, strict=True)
        ],
        ticks=[context.day(each) for each in _evenly(since, until, _TICKS)],
        is_flat=bool(np.allclose(samples, channels.BASELINE)),
        cells=await calendars.cells(
            context, "day" if is_by_day else "month", since.date(), month.last if month else until.date()
        ),
        spans=SPANS,
        days=days,
        dates={"from": since.date(), "to": until.date()},
    )


def _evenly(since: datetime, until: datetime, count: int) -> list[datetime]:
    return [since + (until - since) * number / (count - 1) for number in range(count)]
