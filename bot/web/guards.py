"""What stands between a request and a person's memory."""

import hmac
import logging
from collections.abc import Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from bot import locales
from bot.locales import Translator
from bot.services import web_address
from bot.store import web_keys
from bot.web.visit import SITE, Page, Visit, render
from memory import Person, people
from memory.text import one_line, storable

log = logging.getLogger(__name__)

SESSION_COOKIE, LANGUAGE_COOKIE = "kenang", "kenang-language"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
}
_PROBLEMS = {401: "signed_out", 403: "forged", 404: "missing", 405: "missing", 421: "host"}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"


def translator(request: web.Request, person: Person | None = None) -> Translator:
    accepted = (
        tag.partition(";")[0].strip() for tag in request.headers.get("Accept-Language", "").split(",")
    )
    tags = request.cookies.get(LANGUAGE_COOKIE), person.language if person else None, *accepted
    return Translator(next(filter(None, map(locales.supported, tags)), locales.FALLBACK))


@web.middleware
async def screen(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        if not web_address.is_ours(request.app[SITE].settings, request.headers.get("Host", "")):
            raise web.HTTPMisdirectedRequest
        if request.method == "POST" and _is_from_elsewhere(request):
            raise web.HTTPForbidden
        return await handler(request)
    except web.HTTPClientError as error:
        status = error.status
    except web.HTTPException:
        raise
    except Exception:
        log.exception("The memory page failed.")
        status = 500
    return render("problem", translator(request), status=status, problem=_PROBLEMS.get(status, "failed"))


def _is_from_elsewhere(request: web.Request) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    own = (
        web_address.root(request.app[SITE].settings).lower(),
        f"http://{request.host}",
        f"https://{request.host}",
    )
    return request.headers.get("Origin", own[0]) not in own


def signed_in(page: Page) -> Handler:
    """Every page is wrapped in this, and gets its person from nowhere else."""

    async def handle(request: web.Request) -> web.StreamResponse:
        site, session = request.app[SITE], request.cookies.get(SESSION_COOKIE, "")
        person_id = await web_keys.find_person_id(
            site.memory.pool, session, site.memory.clock(), is_link=False
        )
        if not person_id or not (person := await people.get(site.memory.pool, person_id)):
            raise web.HTTPUnauthorized
        form, token = await _form(request), web_keys.form_token(session)
        if request.method == "POST" and not hmac.compare_digest(
            form.get("token", "").encode(), token.encode()
        ):
            raise web.HTTPForbidden
        say = translator(request, person)
        return await page(
            Visit(site=site, request=request, person=person, say=say, form_token=token, form=form)
        )

    return handle


async def _form(request: web.Request) -> Mapping[str, str]:
    try:
        fields = await request.post()
    except (ValueError, LookupError):
        raise web.HTTPBadRequest from None
    return {name: one_line(storable(value)) for name, value in fields.items() if isinstance(value, str)}
