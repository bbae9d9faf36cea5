"""Lessons, with the mistake beside the fix, and pinning, rewording or dropping one."""

from aiohttp import web

from bot.web.visit import PAGE_SIZE, Visit
from memory import lessons
from memory.text import sensitive


async def index(visit: Visit, refusal: str | None = None) -> web.Response:
    known = sorted(
        await lessons.in_force(visit.pool, visit.person.id), key=lambda each: (not each.pinned, -each.id)
    )
    return visit.render(
        "lessons",
        status=422 if refusal else 200,
        refusal=refusal,
        lessons=known[visit.offset : visit.offset + PAGE_SIZE],
        has_next=len(known) > visit.offset + PAGE_SIZE,
        longest=lessons.LONGEST_RULE,
    )


async def change(visit: Visit) -> web.Response:
    pool, person_id, rule = visit.pool, visit.person.id, visit.form.get("rule", "")
    if visit.id not in {each.id for each in await lessons.in_force(pool, person_id)}:
        raise web.HTTPNotFound
    match action := visit.form.get("action", ""):
        case "pinned" | "unpinned":
            await lessons.pin(pool, person_id, visit.id, pinned=action == "pinned")
        case "dropped":
            await lessons.drop(pool, person_id, visit.id, visit.now)
        case "edited" if sensitive.is_secret(rule):
            return await index(visit, visit.say("remember.secret"))
        case "edited" if 0 < len(rule) <= lessons.LONGEST_RULE:
            await lessons.reword(pool, person_id, visit.id, rule)
        case _:
            raise web.HTTPSeeOther("/lessons")
    raise visit.done("/lessons", action)
