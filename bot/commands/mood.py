"""/mood: the state, in words."""

from bot.commands.base import Request
from memory import channels, state


async def show(request: Request) -> str:
    say = request.say
    now = await state.read(request.app.pool, request.person.id, request.now)
    lines = [say(f"mood.{name}") for name in channels.notable(now.levels) or ["steady"]]
    for name, topics in (("exciting", now.exciting), ("draining", now.draining)):
        if topics:
            lines.append(say(f"mood.{name}", topics=", ".join(topics)))
    if now.last_casual_at:
        lines.append(say("mood.last_casual", date=say.day(request.local(now.last_casual_at))))
    return "\n".join(lines)
