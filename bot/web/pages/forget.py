"""Forgetting some words, or the messages behind one fact. It shows what would go, and then erases it."""

from aiohttp import web

from bot.services import erasing
from bot.web.pages.facts import claim_or_404
from bot.web.visit import Visit
from memory import archive, claims, lessons
from memory.database.connection import Db
from memory.lifecycle.forgetting import planning
from memory.lifecycle.forgetting.words import Words
from memory.text.ids import parse_id

_SHOWN = 12


async def _target(db: Db, visit: Visit) -> tuple[Words, list[int]]:
    words = Words.of(visit.form.get("words", "")[: erasing.LONGEST_PHRASE])
    if not (number := visit.form.get("fact")):
        return words, []
    claim = await claim_or_404(db, visit, parse_id(number) or 0)
    return words, [
        each.message_id for each in await claims.source_quotes(db, visit.person.id, claim, limit=None)
    ]


async def preview(visit: Visit) -> web.Response:
    person_id = visit.person.id
    async with visit.transaction() as db:
        plan = await planning.find(db, person_id, *await _target(db, visit))
        return visit.render(
            "forget",
            plan=plan,
            shown=_SHOWN,
            tally=erasing.tally(visit.say, plan),
            messages=await archive.fetch(db, person_id, plan.messages[:_SHOWN]),
            facts=await claims.fetch(db, person_id, plan.claims[:_SHOWN]),
            lessons=await lessons.fetch(db, person_id, plan.lessons[:_SHOWN]),
        )


async def erase(visit: Visit) -> web.Response:
    async with visit.transaction() as db:
        await erasing.erase(db, visit.person.id, *await _target(db, visit))
    raise visit.done("/facts", "forgotten")
