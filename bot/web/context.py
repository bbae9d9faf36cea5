"""What a page's handler is given: who is asking, in what language, and how to answer."""

import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from aiohttp import web
from yarl import URL

from bot.locales import Translator
from bot.settings import Settings
from bot.web.rendering import render
from bot.web.repeats import see_other
from memory import Memory, Person
from memory.database.connection import Connection, Pool, transaction
from memory.lifecycle.correcting import last_change
from memory.text import storable
from memory.text.ids import parse_id

PAGE_SIZE = 30
_LAST_PAGE = 100_000
_LONGEST_QUERY = 300
_OWN_PAGE = re.compile(r"/([a-z][a-z0-9/]*)?(\?[a-z0-9=&-]*)?(#[a-z0-9-]+)?")


@dataclass(frozen=True, kw_only=True)
class Site:
    memory: Memory
    settings: Settings
    is_demo: bool = False

    @property
    def cookie(self) -> str:
        """A browser shares cookies between ports, so the demo's would otherwise replace the real one."""
        return "kenang-demo" if self.is_demo else "kenang"


SITE = web.AppKey("site", Site)


@dataclass(frozen=True, kw_only=True)
class PageContext:
    """One request from a person who is signed in."""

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
        """The {id} in the path, or 0 if it is not a number."""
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
        """This page's URL with these query values, and otherwise back at its first page."""
        kept = {
            name: value for name, value in self.request.query.items() if name not in ("page", "done", "undo")
        }
        query = {name: storable(str(value)) for name, value in (kept | values).items() if value}
        return str(URL(self.request.path).with_query(query))

    def day(self, at: datetime) -> str:
        return self.say.day(at.astimezone(self.zone))

    def stamp(self, at: datetime, *platforms: str | None) -> str:
        return self.say.stamp(at.astimezone(self.zone), *platforms)

    def transaction(self) -> AbstractAsyncContextManager[Connection]:
        return transaction(self.pool)

    def number(self, number: int) -> str:
        return f"{number:,}".replace(",", self.say("web.thousands"))

    def back(self, otherwise: str) -> str:
        """The page that the form asks to return to, if it is one of ours."""
        return back if _OWN_PAGE.fullmatch(back := self.form.get("back", "")) else otherwise

    def render(self, template: str, *, status: int = 200, **values: Any) -> web.Response:
        return render(template, self.say, status=status, context=self, form=self.form, **values)

    def redirect(self, path: str, notice: str) -> web.Response:
        """The answer to a change, so that a reload does not repeat it. It shows a notice."""
        return see_other(str(URL(path).update_query(done=notice)))

    async def undoable(self, db: Connection, path: str, notice: str) -> web.Response:
        """The same, with a button that takes back what this transaction has changed."""
        stamp = await last_change.stamp(db, self.person.id)
        return self.redirect(str(URL(path).update_query(undo=stamp)), notice)


Page = Callable[[PageContext], Awaitable[web.StreamResponse]]
