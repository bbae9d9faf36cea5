"""The eight channels over time, and the topics that excite and drain."""

from datetime import timedelta

import numpy as np
from aiohttp import web

from bot.web.context import PageContext
from memory import state
from memory.state import channels

SPANS = (14, 90, 365)  # days
_POINTS = 112
_SAMPLES = 6  # for each point, since a mood can come and go between two
_WIDTH, _HEIGHT = 300, 100


async def show(context: PageContext) -> web.Response:
    days, now = next((each for each in SPANS if str(each) == context.query("days")), SPANS[1]), context.now
    count = _POINTS * _SAMPLES
    moments = [now - timedelta(days=days) * (number / count) for number in range(count - 1, -1, -1)]
    samples = np.array(await state.course(context.pool, context.person.id, moments))
    current = await state.read(context.pool, context.person.id, now)
    curves = samples.reshape(_POINTS, _SAMPLES, -1).mean(axis=1).T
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
    return context.render(
        "state",
        state=current,
        notable=channels.notable(current.levels),
        charts=charts,
        is_flat=bool(np.allclose(samples, channels.BASELINE)),
        spans=SPANS,
        days=days,
        start=moments[0],
    )
