"""What the model was given for any reply."""

from aiohttp import web

from bot.web.context import PAGE_SIZE, PageContext
from bot.web.pages.archive import message_or_404, transcript
from memory import archive, claims, lessons
from memory.archive import summaries
from memory.companion import documents
from memory.context import traces


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    ids = await traces.replies(pool, person_id, PAGE_SIZE + 1, context.offset)
    asked = (await archive.neighbours_query(person_id, ids).run(pool)).before
    replies = reversed(await archive.fetch(pool, person_id, ids[:PAGE_SIZE]))
    return context.render(
        "replies", replies=[(asked.get(each.id), each) for each in replies], has_next=len(ids) > PAGE_SIZE
    )


async def show(context: PageContext) -> web.Response:
    pool, person_id, reply = context.pool, context.person.id, await message_or_404(context, context.id)
    recorded = await traces.of_reply(pool, person_id, reply.id)
    trace = recorded or traces.Trace()
    return context.render(
        "why",
        transcript=await transcript(context, await archive.around(pool, person_id, reply, 1, 0), reply),
        is_recorded=bool(recorded),
        channels=[each for each in trace.channels if f"mood.{each}" in context.say],
        lessons=await lessons.fetch(pool, person_id, trace.lesson_ids),
        facts=await claims.fetch(pool, person_id, trace.claim_ids),
        passages=await documents.fetch(pool, person_id, trace.passage_ids),
        summaries=await summaries.fetch_query(person_id, trace.thread_ids, trace.overview_ids).run(pool),
        recalled=await archive.fetch(pool, person_id, trace.recalled_ids),
        recent=await archive.fetch(pool, person_id, trace.recent_ids),
    )
