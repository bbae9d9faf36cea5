"""The routes, and listening for them."""

import asyncio
import errno
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from aiohttp import web

from bot.services import web_address
from bot.web import guards
from bot.web.context import SITE, Page, Site
from bot.web.pages import (
    account,
    conversation,
    facts,
    forget,
    graph,
    journal,
    learned,
    lessons,
    people,
    sign_in,
    state,
    undo,
    why,
)
from bot.web.repeats import REPEATS, Repeats
from memory import KenangError

log = logging.getLogger(__name__)

_RETRY_SECONDS = 10
PAGES: list[tuple[str, str, Page]] = [
    ("GET", "/", graph.show),
    ("GET", "/people/{id}", people.show),
    ("POST", "/people/{id}/rename", people.rename),
    ("POST", "/people/{id}/merge", people.merge),
    ("POST", "/people/{id}/split", people.split),
    ("GET", "/archive", journal.index),
    ("GET", "/archive/{year}", journal.year),
    ("GET", "/archive/{year}/{month}", journal.month),
    ("GET", "/archive/{year}/{month}/{day}", journal.day),
    ("GET", "/messages/{id}", conversation.show),
    ("GET", "/messages/{id}/media", conversation.file),
    ("GET", "/messages/{id}/why", why.show),
    ("GET", "/why", why.index),
    ("GET", "/facts", facts.index),
    ("GET", "/facts/{id}", facts.show),
    ("POST", "/facts/{id}/edit", facts.edit),
    ("POST", "/facts/{id}/retire", facts.retire),
    ("POST", "/facts/{id}/restore", facts.restore),
    ("GET", "/learned", learned.show),
    ("POST", "/undo", undo.submit),
    ("POST", "/forget", forget.preview),
    ("POST", "/forget/confirm", forget.erase),
    ("GET", "/lessons", lessons.index),
    ("POST", "/lessons/{id}", lessons.change),
    ("GET", "/state", state.show),
    ("GET", "/account", account.show),
    ("POST", "/reminders/{id}/cancel", account.cancel_reminder),
    ("POST", "/export", account.export),
    ("POST", "/language", account.set_language),
    ("POST", "/sign-out", account.sign_out),
]


class PortTaken(KenangError):
    pass


def application(site: Site) -> web.Application:
    app = web.Application(middlewares=[guards.check_request])
    app[SITE], app[REPEATS] = site, Repeats()
    app.on_response_prepare.append(guards.add_headers)
    app.add_routes([web.route(method, path, guards.signed_in(page)) for method, path, page in PAGES])
    app.add_routes([web.get("/sign-in/{key}", sign_in.show), web.post("/sign-in/{key}", sign_in.submit)])
    app.router.add_static("/static", Path(__file__).with_name("static"))
    return app


@asynccontextmanager
async def listening(site: Site) -> AsyncIterator[None]:
    host, port = site.settings.web_host, web_address.port(site.settings)
    # A log of requests would hold sign-in links and searches.
    runner = web.AppRunner(application(site), access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            error_type = PortTaken if error.errno == errno.EADDRINUSE else KenangError
            raise error_type(
                f"The memory page cannot listen on {host}, port {port} ({os.strerror(error.errno or 0)}): "
                "check KENANG_WEB_HOST and KENANG_WEB_PORT."
            ) from None
        yield
    finally:
        await runner.cleanup()


async def serve(site: Site) -> None:
    """Serve the page until cancelled. If another process has the port, take over when it is free."""
    has_warned = False
    while True:
        try:
            async with listening(site):
                log.info(
                    "The memory page is at %s: /web or `kenang web` signs you in.",
                    web_address.root(site.settings),
                )
                await asyncio.Event().wait()
        except KenangError as error:
            if not has_warned:
                log.warning("%s", error)
            has_warned = True
            await asyncio.sleep(_RETRY_SECONDS)
