"""Facts by type, each with its history and its sources, and changing one."""

from contextlib import suppress
from typing import get_args

from aiohttp import web

from bot.services import correcting as wording
from bot.web.context import PAGE_SIZE, PageContext
from bot.web.pages import archive as archive_page
from memory import archive, claims
from memory.archive import private
from memory.claims import Claim, attributes, edits, entities
from memory.claims.timeline import ClaimType
from memory.database.connection import Db
from memory.lifecycle import correcting
from memory.lifecycle.correcting import Refused

_AROUND = 2  # messages on either side of the source


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    counts = await claims.count_by_type(pool, person_id)
    if context.query("past"):
        found = await claims.past(pool, person_id, context.query("q"), PAGE_SIZE + 1, context.offset)
    elif words := context.query("q"):
        found = (await claims.search(pool, person_id, words, context.offset + PAGE_SIZE + 1))[
            context.offset :
        ]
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
        has_facts=bool(counts or await claims.past(pool, person_id, "", 1)),
        types=get_args(ClaimType),
        facts=shown,
        histories=await claims.histories(pool, person_id, single),
        has_next=len(found) > PAGE_SIZE,
    )


async def claim_or_404(db: Db, context: PageContext, claim_id: int) -> Claim:
    if found := await claims.fetch(db, context.person.id, [claim_id]):
        return found[0]
    raise web.HTTPNotFound


async def show(context: PageContext, refusal: str | None = None) -> web.Response:
    pool, person_id, transcript = context.pool, context.person.id, None
    claim = await claim_or_404(pool, context, context.id)
    source_quotes = await claims.source_quotes(pool, person_id, claim)
    said = [each for each in source_quotes if each.quote]
    if said and said[0].message_id:
        source = await archive_page.message_or_404(context, said[0].message_id)
        around = await archive.around(pool, person_id, source, _AROUND, _AROUND)
        transcript = await archive_page.transcript(context, around, source, said[0].quote)
    return context.render(
        "fact",
        status=422 if refusal else 200,
        fact=claim,
        source_quotes=said,
        edits=[each for each in source_quotes if not each.quote],
        types=get_args(ClaimType),
        others=await entities.with_facts(pool, person_id),
        ending_quotes=await claims.ending_quotes(pool, person_id, claim),
        transcript=transcript,
        history=await claims.history(pool, person_id, claim),
        refusal=refusal,
        longest=edits.LONGEST,
    )


async def edit(context: PageContext) -> web.Response:
    form, person_id = context.form, context.person.id
    if await private.open_talk(context.pool, person_id):
        return await show(context, context.say("remember.private"))
    try:
        async with context.transaction() as db:
            claim = await claim_or_404(db, context, context.id)
            changed = await correcting.correct(
                db,
                person_id,
                claim,
                context.now,
                value=form.get("value"),
                kind=wording.kind_named(form.get("kind", "")),
                attribute=form.get("attribute"),
                subject=wording.subject_named(form["about"]) if "about" in form else None,
            )
    except Refused as refused:
        return await show(context, wording.refusal(context.say, refused))
    raise context.redirect(
        "/facts", "namesake" if changed.namesakes else "lesson_too" if changed.lessons else "corrected"
    )


async def retire(context: PageContext) -> web.Response:
    with suppress(Refused):  # a second press
        async with context.transaction() as db:
            await correcting.retire(
                db, context.person.id, await claim_or_404(db, context, context.id), context.now
            )
    raise context.redirect(f"/facts/{context.id}", "retired")


async def restore(context: PageContext) -> web.Response:
    with suppress(Refused):
        async with context.transaction() as db:
            await correcting.restore(
                db, context.person.id, await claim_or_404(db, context, context.id), context.now
            )
    raise context.redirect(f"/facts/{context.id}", "restored")


async def undo(context: PageContext) -> web.Response:
    try:
        async with context.transaction() as db:
            await correcting.undo(db, context.person.id, context.now)
    except Refused:
        raise context.redirect("/facts", "nothing_to_undo") from None
    raise context.redirect("/facts", "undone")
