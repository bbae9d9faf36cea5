"""The graph around one entity, that entity's facts, and a list to find any other in."""

from collections import Counter

from aiohttp import web

from bot.web import drawing
from bot.web.context import PAGE_SIZE, PageContext
from memory import claims
from memory.claims import graph
from memory.claims.entities import USER
from memory.text import terms

_FACTS = 8


async def show(context: PageContext) -> web.Response:
    whole = await graph.load(context.pool, context.person.id)
    if (focus := whole.vertices.get(context.query("focus") or USER)) is None:
        raise web.HTTPNotFound
    others = [each for each in whole.vertices.values() if each.key != USER]
    words, kind = terms.fold(context.query("q")), context.query("kind")
    roles = (
        {link.to.key: context.say.attribute(link.attribute) for link in whole.links(USER)} if words else {}
    )
    found = [
        each
        for each in others
        if kind in ("", each.kind)
        and (not words or words in terms.fold(each.name) or words == terms.fold(roles.get(each.key, "")))
    ]
    if words and found and not context.query("focus"):
        focus = min(found, key=lambda each: (terms.fold(each.name) != words, graph.sort_key(each)))
    tree = drawing.branches(whole, focus)
    facts = await claims.about(context.pool, context.person.id, focus.key, _FACTS + 1)
    return context.render(
        "graph",
        focus=focus,
        drawings={"wide": drawing.wide(whole, focus, tree), "tall": drawing.tall(focus, tree)},
        size=(drawing.WIDTH, drawing.HEIGHT),
        unshown=len(whole.links(focus.key)) - len(tree),
        facts=facts[:_FACTS],
        has_more_facts=len(facts) > _FACTS,
        kinds=Counter(each.kind for each in others).most_common(),
        listed=sorted(found, key=graph.sort_key)[context.offset : context.offset + PAGE_SIZE],
        has_next=len(found) > context.offset + PAGE_SIZE,
    )
