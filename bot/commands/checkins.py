"""/checkins: whether the bot may write first, and when it may not."""

import re
from dataclasses import replace
from datetime import time

from bot.commands.base import Request
from memory.companion import checkins

_CLOCK = r"([01]?\d|2[0-4])(?:[:.]([0-5]\d))? ?(am|pm)?"
_QUIET = re.compile(rf"(?:quiet|tenang) {_CLOCK} ?(?:-|–|to|sampai| ) ?{_CLOCK}", re.ASCII)


async def show_or_set(request: Request) -> str:
    db, say, argument = await request.transaction(), request.say, " ".join(request.argument.lower().split())
    chosen = before = await checkins.preferences(db, request.person.id)
    if argument in ("on", "nyala", "off", "mati"):
        chosen = replace(chosen, is_on=argument in ("on", "nyala"))
    elif quiet := _QUIET.fullmatch(argument):
        start, end = _time(*quiet.groups()[:3]), _time(*quiet.groups()[3:])
        if start == end:  # quiet all day
            chosen = replace(chosen, is_on=False)
        else:
            chosen = replace(chosen, quiet_from=start, quiet_until=end)
    elif argument:
        return f"{say('notice.not_understood')} {say('checkins.usage')}"
    if not argument:
        wanted = "off" if chosen.is_on else "on"
        request.offer(request.choice(f"turn_{wanted}", f"/checkins {wanted}"))
    await checkins.save_preferences(db, request.person.id, chosen)
    summary = say(
        f"checkins.{'on' if chosen.is_on else 'off'}",
        start=f"{chosen.quiet_from:%H:%M}",
        end=f"{chosen.quiet_until:%H:%M}",
    )
    return summary if chosen != before else f"{summary}\n\n{say('checkins.usage')}"


def _time(hour: str, minute: str | None, am_or_pm: str | None) -> time:
    hours = int(hour) % (12 if am_or_pm else 24)
    if am_or_pm == "pm":
        hours += 12
    return time(hours, int(minute or 0))
