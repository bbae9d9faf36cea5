"""Security for the page: headers, host and origin checks, sessions and CSRF tokens."""

import hmac
import logging
from collections.abc import Mapping

from aiohttp import web
from aiohttp.typedefs import Handler

from bot import locales
from bot.locales import Translator
from bot.services import web_address
from bot.store import web_keys
from bot.web.context import SITE, Page, PageContext
from bot.web.rendering import render
from bot.web.repeats import REPEATS
from memory import Person, people
from memory.text import one_line, storable

log = logging.getLogger(__name__)

PERSON: web.RequestKey[Person | None] = web.RequestKey("person")  # who is signed in
FORM: web.RequestKey[Mapping[str, str]] = web.RequestKey("form")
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
_ERROR_PAGES = {401: "signed_out", 403: "forged", 404: "missing", 405: "missing", 413: "large", 421: "host"}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"


def translator(request: web.Request, person: Person | None = None) -> Translator:
    """Choose the language: the person's, else the browser's."""
    accepted = (
        tag.partition(";")[0].strip() for tag in request.headers.get("Accept-Language", "").split(",")
    )
    tags = person.language if person else None, *accepted
    return Translator(next(filter(None, map(locales.supported, tags)), locales.FALLBACK))


@web.middleware
async def check_request(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Refuse an unknown host or a cross-origin POST, and turn any error into an error page."""
    form: Mapping[str, str] = {}
    try:
        if not web_address.is_ours(request.app[SITE].settings, request.headers.get("Host", "")):
            raise web.HTTPMisdirectedRequest
        if request.method == "POST" and _is_cross_origin(request):
            raise web.HTTPForbidden
        request[PERSON] = await _find_person(request)
        request[FORM] = form = await _read_form(request)
        return await request.app[REPEATS].once(request.path, form, lambda: handler(request))
    except web.HTTPClientError as error:
        status = error.status
    except Exception:
        log.exception("The memory page failed.")
        status = 500
    say, problem = translator(request, request.get(PERSON)), _ERROR_PAGES.get(status, "failed")
    return render("problem", say, status=status, problem=problem, form=form)


async def _find_person(request: web.Request) -> Person | None:
    site = request.app[SITE]
    if not (session := request.cookies.get(site.cookie)) or request.path.startswith("/static/"):
        return None
    person_id = await web_keys.find_person_id(site.memory.pool, session, site.memory.clock(), is_link=False)
    return await people.get(site.memory.pool, person_id) if person_id else None


def _is_cross_origin(request: web.Request) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    own_origins = (
        web_address.root(request.app[SITE].settings).lower(),
        f"http://{request.host}",
        f"https://{request.host}",
    )
    return request.headers.get("Origin", own_origins[0]) not in own_origins


def signed_in(page: Page) -> Handler:
    """Wrap a page so that it needs a session and, for a POST, the CSRF token.

    Every page is wrapped in this, and gets its person from nowhere else.
    """

    async def handle(request: web.Request) -> web.StreamResponse:
        if not (person := request[PERSON]):
            raise web.HTTPUnauthorized
        site = request.app[SITE]
        form, token = request[FORM], web_keys.form_token(request.cookies[site.cookie])
        sent_token = form.get("token", "")
        if request.method == "POST" and not hmac.compare_digest(sent_token.encode(), token.encode()):
            raise web.HTTPForbidden
        say = translator(request, person)
        return await page(
            PageContext(site=site, request=request, person=person, say=say, form_token=token, form=form)
        )

    return handle


async def _read_form(request: web.Request) -> Mapping[str, str]:
    try:
        fields = await request.post()
    except (ValueError, LookupError):
        raise web.HTTPBadRequest from None
    return {name: one_line(storable(value)) for name, value in fields.items() if isinstance(value, str)}
