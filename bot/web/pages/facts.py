"""Facts by type, each with its history and its sources, and correcting or retiring one."""

from typing import get_args

from aiohttp import web

from bot.services import notes
from bot.web.pages import archive as archive_page
from bot.web.visit import PAGE_SIZE, Visit
from memory import archive, claims
from memory.archive import NewMessage
from memory.claims import Claim, attributes, edits
from memory.claims.statements import Source
from memory.claims.timeline import ClaimType
from memory.database.connection import Db

_AROUND = 2  # messages on either side of the source


async def index(visit: Visit) -> web.Response:
    pool, person_id = visit.pool, visit.person.id
    counts = await claims.count_by_type(pool, person_id)
    if words := visit.query("q"):
        found = (await claims.related_to(pool, person_id, words, visit.offset + PAGE_SIZE + 1))[
            visit.offset :
        ]
    elif key := visit.query("about"):
        found = await claims.about(pool, person_id, key, PAGE_SIZE + 1, visit.offset)
    else:
        of_type = next((each for each in counts if each == visit.query("type")), None)
        found = await claims.current(pool, person_id, PAGE_SIZE + 1, visit.offset, of_type=of_type)
    shown = found[:PAGE_SIZE]
    # An earlier value is shown beside the one that took its place. A dog that died is not another's past.
    single = [each for each in shown if attributes.is_single_valued(each.attribute) and not each.ending]
    return visit.render(
        "facts",
        counts=counts,
        types=get_args(ClaimType),
        facts=shown,
        histories=await claims.histories(pool, person_id, single),
        has_next=len(found) > PAGE_SIZE,
    )


async def claim_or_404(db: Db, visit: Visit, claim_id: int) -> Claim:
    for claim in await claims.fetch(db, visit.person.id, [claim_id]):
        return claim
    raise web.HTTPNotFound


async def show(visit: Visit, refusal: str | None = None) -> web.Response:
    pool, person_id, talk = visit.pool, visit.person.id, None
    claim = await claim_or_404(pool, visit, visit.id)
    if source_quotes := await claims.source_quotes(pool, person_id, claim):
        source = await archive_page.message_or_404(visit, source_quotes[0].message_id)
        around = await archive.around(pool, person_id, source, _AROUND, _AROUND)
        talk = await archive_page.talk(visit, around, source, source_quotes[0].quote)
    return visit.render(
        "fact",
        status=422 if refusal else 200,
        fact=claim,
        source_quotes=source_quotes,
        talk=talk,
        history=await claims.history(pool, person_id, claim),
        refusal=refusal,
        longest=edits.LONGEST,
    )


async def edit(visit: Visit) -> web.Response:
    value = visit.form.get("value", "")
    async with visit.transaction() as db:
        claim = await claim_or_404(db, visit, visit.id)
        if claim.ending not in (None, "retired") or not value:
            raise web.HTTPSeeOther(f"/facts/{claim.id}")
        refusal = await notes.why_refused(db, visit.person.id, value, visit.say)
        if not refusal and (claim.ending or value != claim.value):
            note = NewMessage(at=visit.now, role="user", text=value, origin="noted", platform="web")
            await edits.correct(db, visit.person.id, claim, note)
    if refusal:
        return await show(visit, refusal)
    raise visit.done("/facts", "edited")


async def retire(visit: Visit) -> web.Response:
    async with visit.transaction() as db:
        if not (claim := await claim_or_404(db, visit, visit.id)).ending:
            await edits.retire(
                db, visit.person.id, claim, Source(message_id=None, at=visit.now, is_owner_edit=True)
            )
    raise visit.done(f"/facts/{claim.id}", "retired")
