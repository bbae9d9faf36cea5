"""A sign-in link shows a button. Only pressing it spends the link, so a chat app's preview cannot."""

from aiohttp import web

from bot.services import web_address
from bot.store import web_keys
from bot.web import guards
from bot.web.visit import SITE, render


async def offer(request: web.Request) -> web.Response:
    memory = request.app[SITE].memory
    if not await web_keys.find_person_id(
        memory.pool, request.match_info["key"], memory.clock(), is_link=True
    ):
        return _spent(request)
    return render("sign_in", guards.translator(request))


async def accept(request: web.Request) -> web.Response:
    site = request.app[SITE]
    if not (
        session := await web_keys.redeem_link(
            site.memory.pool, request.match_info["key"], site.memory.clock()
        )
    ):
        return _spent(request)
    response = web.Response(status=303, headers={"Location": "/"})
    response.set_cookie(
        guards.SESSION_COOKIE,
        session,
        max_age=int(web_keys.SESSION.total_seconds()),
        httponly=True,
        samesite="Lax",
        secure=web_address.root(site.settings).lower().startswith("https:"),
    )
    return response


def _spent(request: web.Request) -> web.Response:
    return render("problem", guards.translator(request), status=410, problem="spent")
