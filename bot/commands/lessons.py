"""/lessons: what the bot has been taught, and pinning or dropping it."""

from bot.commands.base import Request
from memory import lessons
from memory.lessons import Lesson


async def show_or_change(request: Request) -> str:
    say, person_id = request.say, request.person.id
    db = await request.transaction()
    numbered = {str(number): lesson for number, lesson in enumerate(await lessons.in_force(db, person_id), 1)}
    if not numbered:
        return say("lessons.nothing")

    match request.argument.lower().split():
        case ["pin" | "unpin" as change, number] if number in numbered:
            await lessons.pin(db, person_id, numbered[number].id, pinned=change == "pin")
            return say(f"lessons.{change}", rule=numbered[number].rule)
        case ["drop", number] if number in numbered:
            await lessons.drop(db, person_id, numbered[number].id)
            return say("lessons.drop", rule=numbered[number].rule)
    entries = [_entry(request, number, lesson) for number, lesson in numbered.items()]
    return "\n\n".join([say("lessons.heading"), *entries, say("lessons.usage")])


def _entry(request: Request, number: str, lesson: Lesson) -> str:
    pinned = f" ({request.say('lessons.pinned')})" if lesson.pinned else ""
    day = request.say.day(request.local(lesson.learned_at))
    return f"{number}. {lesson.rule}{pinned}\n   “{lesson.quote}” ({day})"
