"""Forgetting some words, a fact, a message or a day. It shows what would go, and then erases it."""

from aiohttp import web

from bot.services import erasing
from bot.web.context import PageContext
from bot.web.pages.facts import claim_or_404
from bot.web.transcript import message_or_404
from memory.lifecycle.forgetting.selection import LONGEST_PHRASE, Selection, key
from memory.text.ids import parse_id

_SHOWN = 500  # of each group


def _keys(context: PageContext, name: str) -> set[str]:
    """The values of the ticked boxes, or the hidden fields, of one name."""
    return {value for field, value in context.form.items() if field.startswith(f"{name} ")}


async def _selection(context: PageContext) -> Selection:
    """What the form points at, with the boxes that are ticked in a preview."""
    form, chosen = context.form, _keys(context, "chosen") | _keys(context, "also")
    if words := form.get("words"):
        chosen.add(key("words", words[:LONGEST_PHRASE]))
    if day := erasing.day_in(form.get("day", ""), context.now):
        chosen.add(day)
    if number := form.get("fact"):
        chosen.add(key("fact", (await claim_or_404(context.pool, context, parse_id(number) or 0)).id))
    if number := form.get("message"):
        chosen.add(key("message", (await message_or_404(context, parse_id(number) or 0)).id))
    kept = set() if "keep_nothing" in form else _keys(context, "keep") | _keys(context, "kept")
    return Selection.of(*chosen, kept=kept)


async def preview(context: PageContext, notice: str | None = None) -> web.Response:
    shown = await erasing.preview(context.site.memory, context.person.id, await _selection(context))
    return context.render(
        "forget",
        preview=shown,
        notice=notice,
        shown=_SHOWN,
        tally=erasing.tally(context.say, shown.plan),
        text=lambda item: erasing.text(context.say, item),
        label=lambda item: erasing.label(context.say, item, context.now),
    )


async def erase(context: PageContext) -> web.Response:
    if _keys(context, "keep") or _keys(context, "also"):  # what follows from that has not been seen yet
        return await preview(context, context.say("web.forget.look_again"))
    selection = await _selection(context)
    async with context.transaction() as db:
        await erasing.erase(db, context.person.id, selection)
    return context.redirect(context.back("/facts"), "forgotten")
