"""What the model was given for any reply."""

from aiohttp import web

from bot.web.pages.archive import message_or_404, talk
from bot.web.visit import PAGE_SIZE, Visit
from memory import archive, claims, lessons
from memory.companion import documents
from memory.context import traces


async def index(visit: Visit) -> web.Response:
    pool, person_id = visit.pool, visit.person.id
    ids = await traces.replies(pool, person_id, PAGE_SIZE + 1, visit.offset)
    asked, _ = await archive.neighbours(pool, person_id, ids)
    replies = reversed(await archive.fetch(pool, person_id, ids[:PAGE_SIZE]))
    return visit.render(
        "replies", replies=[(asked.get(each.id), each) for each in replies], has_next=len(ids) > PAGE_SIZE
    )


async def show(visit: Visit) -> web.Response:
    pool, person_id, reply = visit.pool, visit.person.id, await message_or_404(visit, visit.id)
    recorded = await traces.of_reply(pool, person_id, reply.id)
    trace = recorded or traces.Trace()
    return visit.render(
        "why",
        talk=await talk(visit, await archive.around(pool, person_id, reply, 1, 0), reply),
        is_recorded=bool(recorded),
        channels=[each for each in trace.channels if f"mood.{each}" in visit.say],
        lessons=await lessons.fetch(pool, person_id, trace.lesson_ids),
        facts=await claims.fetch(pool, person_id, trace.claim_ids),
        passages=await documents.fetch(pool, person_id, trace.passage_ids),
        recalled=await archive.fetch(pool, person_id, trace.recalled_ids),
        recent=await archive.fetch(pool, person_id, trace.recent_ids),
    )
