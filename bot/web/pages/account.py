"""Reminders, token use, export, language and signing out."""

import asyncio
import tempfile
from datetime import timedelta
from pathlib import Path

from aiohttp import web

from bot import locales
from bot.locales import Translator
from bot.services import reminder_wording
from bot.store import web_keys
from bot.store.tables import TABLES
from bot.web.context import PageContext
from bot.web.repeats import see_other
from memory import people, usage
from memory.companion import reminders
from memory.lifecycle import exports

_USAGE_DAYS = 30
_CHUNK = 2**20


async def show(context: PageContext) -> web.Response:
    pending = await reminders.pending(context.pool, context.person.id)
    return context.render(
        "account",
        reminders=[
            (each, reminder_wording.describe_time(context.say, each, context.zone)) for each in pending
        ],
        tokens=await usage.tokens(
            context.pool, context.person.id, since=context.now - timedelta(days=_USAGE_DAYS)
        ),
        days=_USAGE_DAYS,
        languages={code: Translator(code)("web.language_name") for code in sorted(locales.catalogues())},
    )


async def cancel_reminder(context: PageContext) -> web.Response:
    if not await reminders.get(context.pool, context.person.id, context.id):
        raise web.HTTPNotFound
    await reminders.cancel(context.pool, context.person.id, context.id)
    return context.redirect("/account", "cancelled")


async def export(context: PageContext) -> web.StreamResponse:
    with tempfile.TemporaryDirectory(prefix="kenang-") as folder:
        path = Path(folder, exports.file_name(context.person, context.now))
        await exports.write(context.pool, TABLES, context.person, path, now=context.now, zone=context.zone)
        response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{path.name}"'})
        response.content_type = "application/zip"
        await response.prepare(context.request)
        with await asyncio.to_thread(path.open, "rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK):
                await response.write(chunk)
        return response


async def set_language(context: PageContext) -> web.Response:
    """As /language does."""
    await people.fix_language(
        context.pool, context.person.id, locales.supported(context.form.get("language"))
    )
    return see_other("/account")


async def sign_out(context: PageContext) -> web.Response:
    await web_keys.sign_out_everywhere(context.pool, context.person.id)
    response = see_other("/")
    response.del_cookie(context.site.cookie)
    return response
