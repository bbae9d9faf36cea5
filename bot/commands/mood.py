"""/mood: the state, in words and as a chart."""

import asyncio
from datetime import timedelta

from bot.commands.base import Answer, Request
from memory import state
from memory.state import channels

_DAYS = 14
_POINTS_PER_DAY = 24


async def show(request: Request) -> str | Answer:
    say = request.say
    current = await state.read(request.pool, request.person.id, request.now)
    lines = [say(f"mood.{name}") for name in channels.notable(current.levels) or ["steady"]]
    for name, topics in (("exciting", current.exciting), ("draining", current.draining)):
        if topics:
            lines.append(say(f"mood.{name}", topics=", ".join(topics)))
    if current.last_casual_at:
        lines.append(say("mood.last_casual", date=say.day(request.local(current.last_casual_at))))
    picture = await _chart(request) if request.item.account_id else None  # a terminal shows none
    return Answer("\n".join(lines), picture) if picture else "\n".join(lines)


async def _chart(request: Request) -> bytes | None:
    from bot.commands import mood_chart  # Pillow is loaded only for this

    say, now = request.say, request.local(request.now)
    moments = [now - timedelta(days=n / _POINTS_PER_DAY) for n in range(_DAYS * _POINTS_PER_DAY, -1, -1)]
    history = await state.course(request.pool, request.person.id, moments)
    if set(history) == {channels.BASELINE}:
        return None
    names = [say(f"mood.channels.{channel.name}") for channel in channels.CHANNELS]
    return await asyncio.to_thread(mood_chart.draw, f"{say.day(moments[0])} - {say.day(now)}", names, history)
