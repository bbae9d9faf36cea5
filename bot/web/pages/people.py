"""An entity's page, with its names, facts and mentions; and renaming, merging or splitting it."""

import asyncio
from collections.abc import Awaitable, Callable

from aiohttp import web

from bot.services import correcting as wording
from bot.web import drawing, markup
from bot.web.context import PAGE_SIZE, PageContext
from memory import claims
from memory.archive import filtering, private, summaries
from memory.archive.filtering import Filter
from memory.claims import entities, graph, statements
from memory.claims.entities import Entity
from memory.claims.graph import Graph
from memory.database.connection import Connection, Db
from memory.lifecycle import correcting
from memory.lifecycle.correcting import Refused
from memory.recall import snippets
from memory.text import terms
from memory.text.ids import parse_id

_MENTIONS = 6  # beside the facts
_CANDIDATES = 8  # to merge with
_SNIPPET_TOKENS = 80


class _Declined(Exception):
    """With the key of the phrase that says why."""


async def _entity_or_404(db: Db, context: PageContext, entity_id: int) -> Entity:
    if entity := await entities.by_id(db, context.person.id, entity_id):
        return entity
    raise web.HTTPNotFound


async def show(context: PageContext, refusal: str | None = None) -> web.Response:
    pool, person_id = context.pool, context.person.id
    entity = await _entity_or_404(pool, context, context.id)
    earlier_names = await entities.earlier_names(pool, person_id, entity)
    names = [entity.name, *entity.nicknames, *earlier_names]
    is_all = bool(context.query("mentions"))
    mentions = await filtering.matching(
        pool,
        person_id,
        Filter(phrases=names, also=await entities.source_ids(pool, person_id, entity.key)),
        *((PAGE_SIZE, context.offset) if is_all else (_MENTIONS, 0)),
    )
    keywords = terms.keywords(" ".join(names))
    marked = (
        (each, markup.snippet(each, snippets.around(each.text, keywords, _SNIPPET_TOKENS), keywords))
        for each in mentions.messages
    )
    shared = {
        "entity": entity,
        "mentions": await asyncio.to_thread(list, marked),
        "mentioned": mentions.total,
    }
    if is_all:
        return context.render(
            "mentions", status=200, has_next=mentions.total > context.offset + PAGE_SIZE, **shared
        )
    whole = await graph.load(pool, person_id)
    vertex = whole.vertices.get(entity.key)
    facts = await claims.story_of(pool, person_id, entity.key, PAGE_SIZE + 1, context.offset)
    return context.render(
        "person",
        status=422 if refusal else 200,
        refusal=refusal,
        earlier_names=earlier_names,
        summary=await summaries.overview(pool, person_id, entity.key),
        facts=facts[:PAGE_SIZE],
        has_next=len(facts) > PAGE_SIZE,
        picture=vertex and drawing.around(whole, vertex),
        speakers=[each for each in await filtering.speakers(pool, person_id) if entity.is_called(each)],
        candidates=await _candidates(context, whole, entity),
        **shared,
    )


async def _candidates(context: PageContext, whole: Graph, entity: Entity) -> list[Entity]:
    """Whom it may be the same as: those that the owner looks for, or else its namesakes."""
    if words := context.query("same"):
        found = await asyncio.to_thread(whole.search, words)
    else:
        found = [each for each in whole.vertices.values() if entity.is_called(each.name.partition(" (")[0])]
    ids = [each.id for each in found if each.id and each.id != entity.id][:_CANDIDATES]
    return [other for each in ids if (other := await entities.by_id(context.pool, context.person.id, each))]


async def rename(context: PageContext) -> web.Response:
    async def change(db: Connection, entity: Entity) -> web.Response:
        if context.form.get("was") not in (None, entity.name):
            raise _Declined("web.stale")
        name = context.form.get("name", "")
        if name == entity.name:
            raise Refused("same")
        changed = await correcting.rename(db, context.person.id, entity, name, context.now)
        return await context.undoable(
            db, f"/people/{entity.id}", "namesake" if changed.namesakes else "edited"
        )

    return await _change(context, change)


async def merge(context: PageContext) -> web.Response:
    """The other becomes one with this, which keeps its name."""

    async def change(db: Connection, entity: Entity) -> web.Response:
        other = await entities.by_id(db, context.person.id, parse_id(context.form.get("other", "")) or 0)
        if not other or other.id == entity.id:
            return context.redirect(f"/people/{entity.id}", "changed_since")
        await correcting.merge(db, context.person.id, other, entity, context.now)
        return await context.undoable(db, f"/people/{entity.id}", "merged")

    return await _change(context, change)


async def split(context: PageContext) -> web.Response:
    async def change(db: Connection, entity: Entity) -> web.Response:
        ids = [parse_id(value) or 0 for field, value in context.form.items() if field.startswith("fact ")]
        found = await claims.fetch(db, context.person.id, ids)
        moved = [each for each in found if entity.key in (each.subject_key, each.value_key)]
        if not ids or len(moved) < len(ids):
            raise _Declined("web.people.moved" if ids else "web.people.none_ticked")
        name = context.form.get("new_name", "")
        new = await correcting.split(db, context.person.id, entity, moved, name, context.now)
        return await context.undoable(db, f"/people/{new.id}", "split")

    return await _change(context, change)


async def _change(
    context: PageContext, change: Callable[[Connection, Entity], Awaitable[web.Response]]
) -> web.Response:
    try:
        async with context.transaction() as db:
            await statements.lock(db, context.person.id)
            entity = await _entity_or_404(db, context, context.id)
            if {"name", "new_name"} & context.form.keys() and await private.open_talk(db, context.person.id):
                raise _Declined("remember.private")
            return await change(db, entity)
    except Refused as refused:
        return await show(context, wording.refusal(context.say, refused))
    except _Declined as declined:
        return await show(context, context.say(str(declined), now=entity.name))
