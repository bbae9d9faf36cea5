"""A sign-in link shows a button. Only pressing it uses up the link, so a chat app's preview cannot."""

from aiohttp import web

from bot.services import web_address
from bot.store import web_keys
from bot.web import guards
from bot.web.context import SITE
from bot.web.rendering import render
from bot.web.repeats import see_other
from memory import people


async def show(request: web.Request) -> web.Response:
    memory = request.app[SITE].memory
    person_id = await web_keys.find_person_id(
        memory.pool, request.match_info["key"], memory.clock(), is_link=True
    )
    if not person_id:
        return _spent(request)
    return render("sign_in", guards.translator(request, await people.get(memory.pool, person_id)))


async def submit(request: web.Request) -> web.Response:
    site = request.app[SITE]
    session = await web_keys.redeem_link(site.memory.pool, request.match_info["key"], site.memory.clock())
    if not session:
        return _spent(request)
    response = see_other("/")
    response.set_cookie(
        site.cookie,
        session,
        max_age=int(web_keys.SESSION.total_seconds()),
        httponly=True,
        samesite="Lax",
        secure=web_address.root(site.settings).lower().startswith("https:"),
    )
    return response


def _spent(request: web.Request) -> web.Response:
    if request[guards.PERSON]:
        return see_other("/")
    return render("problem", guards.translator(request), status=410, problem="spent")
