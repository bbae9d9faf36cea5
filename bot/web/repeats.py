"""Making a double tap harmless: a form that is sent twice does its work once, and both get the same answer.

A browser drops the first answer at the second tap, so that answer, with its cookie, must be given again.
"""

import asyncio
import hashlib
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from aiohttp import web

FIELD = "once"  # a random value that each rendering of a page gives its forms
_SECONDS = 60
_MOST = 1000


@dataclass
class _Sent:
    at: float = field(default_factory=time.monotonic)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    redirect: web.StreamResponse | None = None


class Repeats:
    def __init__(self) -> None:
        self._sent: dict[bytes, _Sent] = {}

    async def once(
        self, path: str, form: Mapping[str, str], handle: Callable[[], Awaitable[web.StreamResponse]]
    ) -> web.StreamResponse:
        """Only a redirect is remembered, since only a change ends in one."""
        if not form.get(FIELD):
            return await handle()
        latest = list(self._sent.items())[-_MOST:]
        self._sent = {key: each for key, each in latest if time.monotonic() - each.at < _SECONDS}
        sent = self._sent.setdefault(hashlib.sha256(ascii((path, form)).encode()).digest(), _Sent())
        async with sent.lock:
            if not sent.redirect:
                if (response := await handle()).status != web.HTTPSeeOther.status_code:
                    return response
                sent.redirect = response
        again = see_other(sent.redirect.headers["Location"])
        again.cookies.update(sent.redirect.cookies)
        return again


def see_other(location: str) -> web.Response:
    return web.Response(status=web.HTTPSeeOther.status_code, headers={"Location": location})


REPEATS = web.AppKey("repeats", Repeats)
