"""Facts by type, each with its history and its sources, and changing one."""

from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import get_args

from aiohttp import web

from bot.services import correcting as wording
from bot.web import transcript
from bot.web.context import PAGE_SIZE, PageContext
from bot.web.rendering import version
from memory import archive, claims
from memory.archive import private
from memory.claims import Claim, attributes, entities, statements
from memory.claims.timeline import ClaimType
from memory.database.connection import Connection, Db
from memory.lifecycle import correcting
from memory.lifecycle.correcting import Refused

_AROUND = 2  # messages on either side of the source


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    counts = await claims.count_by_type(pool, person_id)
    if words := context.query("q"):
        limit, only_past = context.offset + PAGE_SIZE + 1, bool(context.query("past"))
        found = (await claims.search(pool, person_id, words, limit, only_past=only_past))[context.offset :]
    elif context.query("past"):
        found = await claims.past(pool, person_id, PAGE_SIZE + 1, context.offset)
    elif key := context.query("about"):
        found = await claims.about(pool, person_id, key, PAGE_SIZE + 1, context.offset)
    else:
        of_type = next((each for each in counts if each == context.query("type")), None)
        found = await claims.current(pool, person_id, PAGE_SIZE + 1, context.offset, of_type=of_type)
    shown = found[:PAGE_SIZE]
    # Only a single-valued attribute has earlier values to show: one dog does not replace another.
    single = [each for each in shown if attributes.is_single_valued(each.attribute) and not each.ending]
    return context.render(
        "facts",
        counts=counts,
        has_facts=bool(counts or await claims.past(pool, person_id, 1)),
        types=get_args(ClaimType),
        facts=shown,
        histories=await claims.histories(pool, person_id, single),
        has_next=len(found) > PAGE_SIZE,
    )


async def claim_or_404(db: Db, context: PageContext, claim_id: int) -> Claim:
    if found := await claims.fetch(db, context.person.id, [claim_id]):
        return found[0]
    raise web.HTTPNotFound


async def show(context: PageContext) -> web.Response:
    return await _page(context, await claim_or_404(context.pool, context, context.id))


async def _page(context: PageContext, claim: Claim, refusal: str | None = None) -> web.Response:
    pool, person_id, bubbles = context.pool, context.person.id, []
    source_quotes = await claims.source_quotes(pool, person_id, claim)
    said = [each for each in source_quotes if each.quote]
    if said and said[0].message_id:
        source = await transcript.message_or_404(context, said[0].message_id)
        around = await archive.around(pool, person_id, source, _AROUND, _AROUND)
        bubbles = await transcript.bubbles(context, around, source, quote=said[0].quote)
    keys = filter(entities.is_key, (claim.subject_key, claim.value_key))
    return context.render(
        "fact",
        status=422 if refusal else 200,
        fact=claim,
        source_quotes=said,
        edits=[each for each in source_quotes if not each.quote],
        types=get_args(ClaimType),
        entities=[entity for key in keys if (entity := await entities.by_key(pool, person_id, key))],
        others=await entities.labels(pool, person_id),
        ending_quotes=await claims.ending_quotes(pool, person_id, claim),
        bubbles=bubbles,
        history=await claims.history(pool, person_id, claim),
        refusal=refusal,
    )


async def edit(context: PageContext) -> web.Response:
    form, person_id, say = context.form, context.person.id, context.say
    is_private = await private.open_talk(context.pool, person_id)
    try:
        async with context.transaction() as db:
            await statements.lock(db, person_id)
            claim = await claim_or_404(db, context, context.id)
            if is_private:
                refusal = say("remember.private")
            elif claim.ending or form.get("was") not in (None, version(claim.type, claim.wording)):
                claim = await claims.successor(db, person_id, claim) or claim
                refusal = say("web.facts.gone" if claim.ending else "web.stale", now=say.fact(claim))
            else:
                return await _correct(db, context, claim)
    except Refused as refused:
        refusal = wording.refusal(say, refused)
    return await _page(context, claim, refusal)


async def _correct(db: Connection, context: PageContext, claim: Claim) -> web.Response:
    form = context.form
    is_relabelled = form.get("attribute") not in (None, context.say.attribute(claim.attribute))
    changed = await correcting.correct(
        db,
        context.person.id,
        claim,
        context.now,
        value=form.get("value"),
        kind=wording.kind_named(form.get("kind", "")),
        attribute=wording.attribute_named(form["attribute"]) if is_relabelled else None,
        subject=wording.subject_named(form["about"]) if "about" in form else None,
    )
    news = {"namesake": changed.namesakes, "newcomer": changed.newcomers, "lesson_too": changed.lessons}
    notice = next((name for name, found in news.items() if found), "edited")
    new = sorted(changed.facts, key=lambda each: each.attribute != claim.attribute)  # a renaming changes many
    shown = f"/facts/{new[0].id}" if new else "/facts"
    return await context.undoable(db, context.back(shown), notice)


async def retire(context: PageContext) -> web.Response:
    return await _rule_on(context, correcting.retire, "retired")


async def restore(context: PageContext) -> web.Response:
    return await _rule_on(context, correcting.restore, "restored")


async def _rule_on(
    context: PageContext, change: Callable[[Connection, int, Claim, datetime], Awaitable[object]], notice: str
) -> web.Response:
    path = context.back(f"/facts/{context.id}")
    async with context.transaction() as db:
        await statements.lock(db, context.person.id)
        try:
            await change(db, context.person.id, await claim_or_404(db, context, context.id), context.now)
        except Refused:
            return context.redirect(path, "changed_since")
        return await context.undoable(db, path, notice)
