"""The graph around one entity, that entity's facts, and a list to find any other in."""

import asyncio
from collections import Counter

from aiohttp import web

from bot.web import drawing
from bot.web.context import PAGE_SIZE, PageContext
from memory import claims
from memory.claims import graph
from memory.claims.entities import USER

_FACTS = 8


async def show(context: PageContext) -> web.Response:
    whole = await graph.load(context.pool, context.person.id)
    if (focus := whole.vertices.get(context.query("focus") or USER)) is None:
        raise web.HTTPNotFound
    others = [each for each in whole.vertices.values() if each.key != USER]
    words = context.query("q")
    found = await asyncio.to_thread(whole.search, words) if words else sorted(others, key=graph.sort_key)
    found = [each for each in found if context.query("kind") in ("", each.kind)]
    if words and found and not context.query("focus"):
        focus = found[0]
    facts = await claims.about(context.pool, context.person.id, focus.key, _FACTS + 1)
    return context.render(
        "graph",
        picture=drawing.around(whole, focus),
        facts=facts[:_FACTS],
        has_more_facts=len(facts) > _FACTS,
        kinds=Counter(each.kind for each in others).most_common(),
        listed=found[context.offset : context.offset + PAGE_SIZE],
        has_next=len(found) > context.offset + PAGE_SIZE,
    )
