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
from bot.web import guards
from bot.web.context import PageContext
from memory import usage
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
    if all(each.id != context.id for each in await reminders.pending(context.pool, context.person.id)):
        raise web.HTTPNotFound
    await reminders.cancel(context.pool, context.person.id, context.id)
    raise context.redirect("/account", "cancelled")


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
    response = web.Response(status=303, headers={"Location": "/account"})
    language = locales.supported(context.form.get("language")) or locales.FALLBACK
    response.set_cookie(guards.LANGUAGE_COOKIE, language, max_age=365 * 86400, httponly=True, samesite="Lax")
    return response


async def sign_out(context: PageContext) -> web.Response:
    await web_keys.sign_out_everywhere(context.pool, context.person.id)
    response = web.Response(status=303, headers={"Location": "/"})
    response.del_cookie(guards.SESSION_COOKIE)
    return response
