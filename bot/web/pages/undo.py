"""Taking back the change that a notice tells of."""

from aiohttp import web

from bot.web.context import PageContext
from memory.claims import statements
from memory.lifecycle import correcting
from memory.lifecycle.correcting import last_change


async def submit(context: PageContext) -> web.Response:
    async with context.transaction() as db:
        await statements.lock(db, context.person.id)
        stamp = await last_change.stamp(db, context.person.id)
        if not stamp or stamp != context.form.get("undo"):
            return context.redirect(context.back("/facts"), "nothing_to_undo")
        await correcting.undo(db, context.person.id, context.now)
    return context.redirect(context.back("/facts"), "undone")
