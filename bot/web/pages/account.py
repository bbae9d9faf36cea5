"""Reminders, token use, export, language and signing out."""

import asyncio
import tempfile
from datetime import timedelta
from pathlib import Path

from aiohttp import web

from bot import locales
from bot.locales import Translator
from bot.services import reminding
from bot.store import web_keys
from bot.web import guards
from bot.web.visit import Visit
from memory import usage
from memory.companion import reminders
from memory.lifecycle import exports

_USAGE_DAYS = 30
_CHUNK = 2**20


async def show(visit: Visit) -> web.Response:
    pending = await reminders.pending(visit.pool, visit.person.id)
    return visit.render(
        "account",
        reminders=[(each, reminding.describe_time(visit.say, each, visit.zone)) for each in pending],
        tokens=await usage.tokens(visit.pool, visit.person.id, since=visit.now - timedelta(days=_USAGE_DAYS)),
        days=_USAGE_DAYS,
        languages={code: Translator(code)("web.language_name") for code in sorted(locales.catalogues())},
    )


async def cancel_reminder(visit: Visit) -> web.Response:
    if all(each.id != visit.id for each in await reminders.pending(visit.pool, visit.person.id)):
        raise web.HTTPNotFound
    await reminders.cancel(visit.pool, visit.person.id, visit.id)
    raise visit.done("/account", "cancelled")


async def export(visit: Visit) -> web.StreamResponse:
    with tempfile.TemporaryDirectory(prefix="kenang-") as folder:
        path = Path(folder, exports.file_name(visit.person, visit.now))
        await exports.write(visit.pool, visit.person, path, now=visit.now, zone=visit.zone)
        response = web.StreamResponse(headers={"Content-Disposition": f'attachment; filename="{path.name}"'})
        response.content_type = "application/zip"
        await response.prepare(visit.request)
        with await asyncio.to_thread(path.open, "rb") as file:
            while chunk := await asyncio.to_thread(file.read, _CHUNK):
                await response.write(chunk)
        return response


async def set_language(visit: Visit) -> web.Response:
    response = web.Response(status=303, headers={"Location": "/account"})
    language = locales.supported(visit.form.get("language")) or locales.FALLBACK
    response.set_cookie(guards.LANGUAGE_COOKIE, language, max_age=365 * 86400, httponly=True, samesite="Lax")
    return response


async def sign_out(visit: Visit) -> web.Response:
    await web_keys.sign_out_everywhere(visit.pool, visit.person.id)
    response = web.Response(status=303, headers={"Location": "/"})
    response.del_cookie(guards.SESSION_COOKIE)
    return response
