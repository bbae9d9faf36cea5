"""Rendering a Jinja template as a response."""

import hashlib
import secrets
from functools import cache
from typing import Any

import jinja2
from aiohttp import web

from bot.locales import Translator
from bot.web import markup
from memory.archive import platform_name
from memory.text import one_line, storable


def version(*shown: str) -> str:
    """What a form says that it was filled from, so that it cannot overwrite a later change unseen."""
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:12]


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
    templates.filters |= {"platform": platform_name, "one_line": one_line, "plain": markup.plain}
    templates.globals["version"] = version
    return templates


def render(template: str, say: Translator, *, status: int = 200, **values: Any) -> web.Response:
    shared: dict[str, Any] = {"context": None, "say": say, "form": {}, "once": secrets.token_urlsafe(16)}
    text = _templates().get_template(f"{template}.html").render(shared | values)
    return web.Response(text=storable(text), status=status, content_type="text/html")
