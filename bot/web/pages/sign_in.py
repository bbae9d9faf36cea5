"""A sign-in link shows a button. Only pressing it uses up the link, so a chat app's preview cannot."""

from aiohttp import web

from bot.services import web_address
from bot.store import web_keys
from bot.web import guards
from bot.web.context import SITE
from bot.web.rendering import render


async def show(request: web.Request) -> web.Response:
    memory = request.app[SITE].memory
    if not await web_keys.find_person_id(
        memory.pool, request.match_info["key"], memory.clock(), is_link=True
    ):
        return _link_expired(request)
    return render("sign_in", guards.translator(request))


async def submit(request: web.Request) -> web.Response:
    site = request.app[SITE]
    session = await web_keys.redeem_link(site.memory.pool, request.match_info["key"], site.memory.clock())
    if not session:
        return _link_expired(request)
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


def _link_expired(request: web.Request) -> web.Response:
    return render("problem", guards.translator(request), status=410, problem="spent")
