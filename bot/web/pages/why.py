"""What the model was given for any reply."""

from collections.abc import Sequence

from aiohttp import web

from bot.web import transcript
from bot.web.context import PAGE_SIZE, PageContext
from memory import Message, archive, claims, lessons
from memory.archive import summaries
from memory.companion import documents
from memory.context import traces


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    ids = await traces.replies(pool, person_id, PAGE_SIZE + 1, context.offset)
    asked = await archive.just_before(pool, person_id, ids)
    replies = reversed(await archive.fetch(pool, person_id, ids[:PAGE_SIZE]))
    return context.render(
        "replies", replies=[(asked.get(each.id), each) for each in replies], has_next=len(ids) > PAGE_SIZE
    )


async def show(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    reply = await transcript.message_or_404(context, context.id)
    recorded = await traces.of_reply(pool, person_id, reply.id)
    trace = recorded or traces.Trace()

    async def as_then(ids: Sequence[int]) -> list[Message]:
        return await archive.as_of(pool, person_id, ids, reply.at)

    exchange = (
        [*await as_then(trace.asked_ids), reply]
        if trace.lines
        else await archive.around(pool, person_id, reply, 1, 0)
    )
    rules = {each.id: each for each in await lessons.fetch(pool, person_id, trace.lesson_ids)}
    facts = {each.id: each for each in await claims.fetch(pool, person_id, trace.claim_ids)}
    in_force = {each.id for each in await lessons.in_force(pool, person_id)}
    unworded = summaries.fetch_query(person_id, trace.thread_ids, trace.overview_ids)
    return context.render(
        "why",
        exchange=await transcript.bubbles(context, exchange, reply),
        is_recorded=bool(recorded),
        trace=trace,
        lessons=rules,
        in_force=in_force,
        facts=facts,
        summaries=[] if trace.of("summaries") else await unworded.run(pool),
        passages=await documents.fetch(pool, person_id, trace.passage_ids),
        recalled=await transcript.bubbles(context, await as_then(trace.recalled_ids)),
        recent=await transcript.bubbles(context, await as_then(trace.recent_ids)),
    )
