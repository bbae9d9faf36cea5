"""/timezone: the zone in which dates are read and shown."""

from zoneinfo import ZoneInfo

from bot.commands.base import Request
from memory import people
from memory.companion import reminders
from memory.text import zones


async def show_or_set(request: Request) -> str:
    if zone := zones.find(request.argument):
        return await move_to(request, zone)
    state = request.say("timezone.unknown") if request.argument else _summary(request, request.zone)
    return f"{state} {request.say('timezone.usage')}"


async def move_to(request: Request, zone: ZoneInfo) -> str:
    request.refuse_if_private()  # it says where they are
    db = await request.transaction()
    await people.set_timezone(db, request.person.id, zone)
    await reminders.follow_zone(db, request.person.id, request.now, zone)
    return _summary(request, zone)


def _summary(request: Request, zone: ZoneInfo) -> str:
    return request.say(
        "timezone.now", zone=zones.shown(zone), time=request.say.stamp(request.now.astimezone(zone))
    )
