"""Facts by type, each with its history and its sources, and correcting, retiring or restoring one."""

from typing import get_args

from aiohttp import web

from bot.services import notes
from bot.web.context import PAGE_SIZE, PageContext
from bot.web.pages import archive as archive_page
from memory import archive, claims
from memory.archive import NewMessage
from memory.claims import Claim, attributes, edits
from memory.claims.timeline import ClaimType
from memory.database.connection import Db

_AROUND = 2  # messages on either side of the source


async def index(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    counts = await claims.count_by_type(pool, person_id)
    if words := context.query("q"):
        related = await claims.related_to(pool, person_id, words, context.offset + PAGE_SIZE + 1)
        found = related[context.offset :]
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
    if source_quotes := await claims.source_quotes(pool, person_id, claim):
        source = await archive_page.message_or_404(context, source_quotes[0].message_id)
        around = await archive.around(pool, person_id, source, _AROUND, _AROUND)
        transcript = await archive_page.transcript(context, around, source, source_quotes[0].quote)
    return context.render(
        "fact",
        status=422 if refusal else 200,
        fact=claim,
        source_quotes=source_quotes,
        ending_quotes=await claims.ending_quotes(pool, person_id, claim),
        transcript=transcript,
        history=await claims.history(pool, person_id, claim),
        refusal=refusal,
        longest=edits.LONGEST,
    )


async def edit(context: PageContext) -> web.Response:
    value = context.form.get("value", "")
    async with context.transaction() as db:
        claim = await claim_or_404(db, context, context.id)
        if claim.ending or not value:
            raise web.HTTPSeeOther(f"/facts/{claim.id}")
        refusal = await notes.why_refused(db, context.person.id, value, context.say)
        if not refusal and value != claim.value:
            note = NewMessage(at=context.now, role="user", text=value, origin="noted", platform="web")
            await edits.correct(db, context.person.id, claim, note)
    if refusal:
        return await show(context, refusal)
    raise context.redirect("/facts", "edited")


async def retire(context: PageContext) -> web.Response:
    async with context.transaction() as db:
        if not (claim := await claim_or_404(db, context, context.id)).ending:
            await edits.retire(db, context.person.id, claim, context.now)
    raise context.redirect(f"/facts/{claim.id}", "retired")


async def restore(context: PageContext) -> web.Response:
    async with context.transaction() as db:
        if (claim := await claim_or_404(db, context, context.id)).ending not in (None, "passed"):
            await edits.restore(db, context.person.id, claim, context.now)
    raise context.redirect(f"/facts/{claim.id}", "edited")
