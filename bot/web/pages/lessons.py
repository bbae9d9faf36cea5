"""Lessons, with the mistake beside the fix, and pinning, rewording or dropping one."""

from aiohttp import web

from bot.services import correcting as wording
from bot.web.context import PAGE_SIZE, PageContext
from bot.web.rendering import version
from memory import lessons
from memory.archive import private
from memory.claims import statements
from memory.database.connection import Connection
from memory.lessons import Lesson
from memory.lifecycle import correcting
from memory.lifecycle.correcting import Refused
from memory.text.ids import parse_id


async def index(context: PageContext, refusal: str | None = None) -> web.Response:
    """The lesson that a link or a refused form names comes first."""
    named = context.id if refusal else parse_id(context.query("first"))
    known = sorted(
        await lessons.in_force(context.pool, context.person.id),
        key=lambda each: (each.id != named, not each.pinned, -each.id),
    )
    return context.render(
        "lessons",
        status=422 if refusal else 200,
        refusal=refusal,
        named=named,
        lessons=known[context.offset : context.offset + PAGE_SIZE],
        has_next=len(known) > context.offset + PAGE_SIZE,
    )


async def change(context: PageContext) -> web.Response:
    person_id, action = context.person.id, context.form.get("action", "")
    async with context.transaction() as db:
        await statements.lock(db, person_id)
        if not await lessons.fetch(db, person_id, [context.id]):
            raise web.HTTPNotFound
        lesson = next((each for each in await lessons.in_force(db, person_id) if each.id == context.id), None)
        match action:
            case "edited":
                refusal = await _reword(db, context, lesson) if lesson else context.say("web.lessons.gone")
            case "pinned" | "unpinned" if lesson:
                await correcting.pin_lesson(db, person_id, lesson, pinned=action == "pinned")
                return context.redirect(context.back("/lessons"), action)
            case "dropped" if lesson:
                await correcting.drop_lesson(db, person_id, lesson, context.now)
                refusal = None
            case _:
                return context.redirect(context.back("/lessons"), "changed_since")
        if not refusal:
            return await context.undoable(db, context.back("/lessons"), action)
    return await index(context, refusal)


async def _reword(db: Connection, context: PageContext, lesson: Lesson) -> str | None:
    """Returns why not, if it was refused."""
    if await private.open_talk(db, context.person.id):
        return context.say("remember.private")
    if context.form.get("was") not in (None, version(lesson.rule)):
        return context.say("web.stale", now=lesson.rule)
    try:
        await correcting.reword_lesson(db, context.person.id, lesson, context.form.get("rule", ""))
    except Refused as refused:
        return wording.refusal(context.say, refused)
    return None
