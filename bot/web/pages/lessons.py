"""Lessons, with the mistake beside the fix, and pinning, rewording or dropping one."""

from aiohttp import web

from bot.web.context import PAGE_SIZE, PageContext
from memory import lessons
from memory.lifecycle import correcting
from memory.text import sensitive


async def index(context: PageContext, refusal: str | None = None) -> web.Response:
    known = sorted(
        await lessons.in_force(context.pool, context.person.id), key=lambda each: (not each.pinned, -each.id)
    )
    return context.render(
        "lessons",
        status=422 if refusal else 200,
        refusal=refusal,
        lessons=known[context.offset : context.offset + PAGE_SIZE],
        has_next=len(known) > context.offset + PAGE_SIZE,
        longest=lessons.LONGEST_RULE,
    )


async def change(context: PageContext) -> web.Response:
    pool, person_id, rule = context.pool, context.person.id, context.form.get("rule", "")
    if context.id not in {each.id for each in await lessons.in_force(pool, person_id)}:
        raise web.HTTPNotFound
    action = context.form.get("action", "")
    if action == "edited" and sensitive.is_secret(rule):
        return await index(context, context.say("remember.secret"))
    async with context.transaction() as db:
        await correcting.change_lesson(db, person_id, context.id)
        match action:
            case "pinned" | "unpinned":
                await lessons.pin(db, person_id, context.id, pinned=action == "pinned")
            case "dropped":
                await lessons.drop(db, person_id, context.id, context.now)
            case "edited" if 0 < len(rule) <= lessons.LONGEST_RULE:
                await lessons.reword(db, person_id, context.id, rule)
            case _:
                raise web.HTTPSeeOther("/lessons")
    raise context.redirect("/lessons", action)
