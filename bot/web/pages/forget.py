"""Forgetting some words, or the messages behind one fact. It shows what would go, and then erases it."""

from aiohttp import web

from bot.services import erasing
from bot.web.context import PageContext
from bot.web.pages.facts import claim_or_404
from memory import archive, claims, lessons
from memory.database.connection import Db
from memory.lifecycle.forgetting.words import Words
from memory.text.ids import parse_id

_SHOWN = 12


async def _target(db: Db, context: PageContext) -> tuple[Words, list[int]]:
    """Read from the form what is to be forgotten: some words, and the ids of a fact's source messages."""
    words = Words.of(context.form.get("words", "")[: erasing.LONGEST_PHRASE])
    if not (number := context.form.get("fact")):
        return words, []
    claim = await claim_or_404(db, context, parse_id(number) or 0)
    return words, [
        each.message_id for each in await claims.source_quotes(db, context.person.id, claim, limit=None)
    ]


async def preview(context: PageContext) -> web.Response:
    person_id = context.person.id
    async with context.transaction() as db:
        plan = await erasing.preview(db, person_id, *await _target(db, context))
        return context.render(
            "forget",
            plan=plan,
            shown=_SHOWN,
            tally=erasing.tally(context.say, plan),
            messages=await archive.fetch(db, person_id, plan.messages[:_SHOWN]),
            facts=await claims.fetch(db, person_id, plan.claims[:_SHOWN]),
            lessons=await lessons.fetch(db, person_id, plan.lessons[:_SHOWN]),
        )


async def erase(context: PageContext) -> web.Response:
    async with context.transaction() as db:
        await erasing.erase(db, context.person.id, *await _target(db, context))
    raise context.redirect("/facts", "forgotten")
