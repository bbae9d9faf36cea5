"""The eight channels over time, and the topics that excite and drain."""

from datetime import timedelta

import numpy as np
from aiohttp import web

from bot.web.visit import Visit
from memory import state
from memory.state import channels

SPANS = (14, 90, 365)  # days
_POINTS = 112
_SAMPLES = 6  # for each point, since a mood can come and go between two
_WIDTH, _HEIGHT = 300, 100


async def show(visit: Visit) -> web.Response:
    days, now = next((each for each in SPANS if str(each) == visit.query("days")), SPANS[1]), visit.now
    count = _POINTS * _SAMPLES
    moments = [now - timedelta(days=days) * (number / count) for number in range(count - 1, -1, -1)]
    course = np.array(await state.course(visit.pool, visit.person.id, moments))
    current = await state.read(visit.pool, visit.person.id, now)
    curves = course.reshape(_POINTS, _SAMPLES, -1).mean(axis=1).T
    charts = [
        {
            "name": channel.name,
            "level": level,
            "baseline": _HEIGHT * (1 - channel.baseline),
            "points": " ".join(
                f"{_WIDTH * step / (_POINTS - 1):.1f},{_HEIGHT * (1 - value):.1f}"
                for step, value in enumerate(curve)
            ),
        }
        for channel, level, curve in zip(channels.CHANNELS, current.levels, curves, strict=True)
    ]
    return visit.render(
        "state",
        state=current,
        notable=channels.notable(current.levels),
        charts=charts,
        is_flat=bool(np.allclose(course, channels.BASELINE)),
        spans=SPANS,
        days=days,
        start=moments[0],
    )
