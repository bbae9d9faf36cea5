"""Rendering a Jinja template as a response."""

from functools import cache
from typing import Any

import jinja2
from aiohttp import web

from bot.locales import Translator
from memory.archive import platform_name
from memory.text import one_line, storable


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
    text = _templates().get_template(f"{template}.html").render({"context": None, "say": say} | values)
    return web.Response(text=storable(text), status=status, content_type="text/html")
