"""One request, as a page sees it: who is asking, in what language, and how to answer."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
from aiohttp import web
from yarl import URL

from bot.locales import Translator
from bot.settings import Settings
from memory import Memory, Person
from memory.archive import platform_name
from memory.database.connection import Connection, Pool, transaction
from memory.text import one_line, storable
from memory.text.ids import parse_id

PAGE_SIZE = 30
_LAST_PAGE = 100_000
_LONGEST_QUERY = 300


@dataclass(frozen=True, kw_only=True)
class Site:
    memory: Memory
    settings: Settings
    is_demo: bool = False


SITE = web.AppKey("site", Site)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("bot.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"platform": platform_name, "one_line": one_line}
    return templates


def render(template: str, say: Translator, *, status: int = 200, **values: Any) -> web.Response:
    text = _templates().get_template(f"{template}.html").render({"visit": None, "say": say} | values)
    return web.Response(text=storable(text), status=status, content_type="text/html")


@dataclass(frozen=True, kw_only=True)
class Visit:
    site: Site
    request: web.Request
    person: Person
    say: Translator
    form_token: str
    form: Mapping[str, str]

    @property
    def pool(self) -> Pool:
        return self.site.memory.pool

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone(self.site.memory.default_zone)

    @property
    def now(self) -> datetime:
        return self.site.memory.clock().astimezone(self.zone)

    @property
    def id(self) -> int:
        """The one in the path."""
        return parse_id(self.request.match_info["id"]) or 0

    @property
    def page(self) -> int:
        return min(parse_id(self.query("page")) or 1, _LAST_PAGE)

    @property
    def offset(self) -> int:
        return (self.page - 1) * PAGE_SIZE

    def query(self, name: str) -> str:
        return storable(self.request.query.get(name, ""))[:_LONGEST_QUERY].strip()

    def with_query(self, **values: object) -> str:
        kept = {name: value for name, value in self.request.query.items() if name not in ("page", "done")}
        query = {name: storable(str(value)) for name, value in (kept | values).items() if value}
        return str(URL(self.request.path).with_query(query))

    def day(self, at: datetime) -> str:
        return self.say.day(at.astimezone(self.zone))

    def stamp(self, at: datetime, *platforms: str | None) -> str:
        return self.say.stamp(at.astimezone(self.zone), *platforms)

    def transaction(self) -> AbstractAsyncContextManager[Connection]:
        return transaction(self.pool)

    def render(self, template: str, *, status: int = 200, **values: Any) -> web.Response:
        return render(template, self.say, status=status, visit=self, **values)

    def done(self, path: str, what: str) -> web.HTTPSeeOther:
        """To raise after a change, so that a reload does not repeat it."""
        return web.HTTPSeeOther(URL(path).with_query(done=what))


Page = Callable[[Visit], Awaitable[web.StreamResponse]]
