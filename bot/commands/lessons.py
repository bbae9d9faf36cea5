"""/lessons: what the bot has been taught, and pinning, rewording or dropping it."""

from bot.commands import confirmation, entries, lists
from bot.commands.base import Request
from bot.services import correcting as wording
from bot.store.buttons import Choice
from memory import lessons
from memory.learning.writeback import backlog
from memory.lessons import Lesson
from memory.lifecycle import correcting
from memory.text import one_line
from memory.text.ids import parse_id


async def show_or_change(request: Request) -> str:
    say, person_id = request.say, request.person.id
    db = await request.transaction()
    known = {lesson.id: lesson for lesson in await lessons.in_force(db, person_id)}
    if not known:
        return say("memory.noting" if await backlog.make_due(db, person_id) else "lessons.nothing")
    change, number, rest = [*one_line(request.argument).split(" ", 2), "", ""][:3]
    lesson = known.get(parse_id(number) or 0)
    match change.lower(), rest:
        case "" | "page", "" if not change or parse_id(number):
            return _list(request, known, parse_id(number) or 1)
        case "show", "" if lesson:
            request.offer(*_actions(request, lesson))
            return entries.lesson(request, lesson)
        case "pin" | "unpin" as change, "" if lesson:
            await correcting.pin_lesson(db, person_id, lesson, pinned=change == "pin")
            return say(f"lessons.{change}", rule=lesson.rule)
        case "drop", "" if lesson:
            await correcting.drop_lesson(db, person_id, lesson, request.now)
            return f"{say('lessons.drop', rule=lesson.rule)}\n{say('memory.can_undo')}"
        case "fix", _ if lesson:
            return await _reword(request, lesson, rest)
    return f"{say('lessons.unknown')} {say('lessons.usage', number=min(known))}"


def _list(request: Request, known: dict[int, Lesson], page: int) -> str:
    shown, paging = lists.page_of(request, list(known.values()), "/lessons page", page)
    lists.offer_items(
        request, [each.id for each in shown], lambda id_: _actions(request, known[id_]), "/lessons show"
    )
    listed = [entries.lesson(request, lesson) for lesson in shown]
    return "\n\n".join(
        [request.say("lessons.heading"), *listed, *paging, request.say("lessons.usage", number=shown[0].id)]
    )


def _actions(request: Request, lesson: Lesson) -> list[Choice]:
    changes = ("unpin" if lesson.pinned else "pin", "fix", "drop")
    return [request.choice(each, f"/lessons {each} {lesson.id}") for each in changes]


async def _reword(request: Request, lesson: Lesson, rule: str) -> str:
    say, db = request.say, await request.transaction()
    request.refuse_if_private()
    if not rule:
        await confirmation.ask_for_words(request, f"/lessons fix {lesson.id}")
        return say("lessons.new_rule", rule=lesson.rule)
    try:
        await correcting.reword_lesson(db, request.person.id, lesson, rule)
    except correcting.Refused as refused:
        return wording.refusal(say, refused)
    return say("lessons.fix", rule=rule)
