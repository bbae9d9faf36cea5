"""Reading on from a message, in either direction, and serving a message's photo or sound."""

import mimetypes
from contextlib import suppress

from aiohttp import web

from bot.web import transcript
from bot.web.context import PageContext
from memory.archive import chats, media
from memory.recall import question
from memory.text.files import Unreadable

_BEFORE, _AFTER = 8, 30


async def show(context: PageContext) -> web.Response:
    """The message is marked, unless it is only where a page ends (`back`) or begins (`on`)."""
    pool, person_id = context.pool, context.person.id
    message = await transcript.message_or_404(context, context.id)
    is_back, is_on = bool(context.query("back")), bool(context.query("on"))
    before, after = (_AFTER, 0) if is_back else (0, _AFTER) if is_on else (_BEFORE, _AFTER)
    stretch = await chats.stretch(pool, person_id, message, before, after)
    bubbles = await transcript.bubbles(
        context,
        stretch.messages,
        None if is_back or is_on else message,
        keywords=question.read(context.query("q"), context.now).terms if context.query("q") else (),
    )
    return context.render(
        "conversation",
        bubbles=bubbles,
        anchor=bubbles[stretch.messages.index(message)],
        earlier=stretch.earlier,
        later=stretch.later,
    )


async def file(context: PageContext) -> web.Response:
    """A picture is re-encoded, and anything else is sent only as audio, so no file can pass for a page."""
    extension = (await media.extensions(context.pool, context.person.id, [context.id])).get(context.id)
    if not extension or not (content := await media.content(context.pool, context.person.id, context.id)):
        raise web.HTTPNotFound
    if extension not in media.PICTURES:
        kind = mimetypes.types_map.get(f".{extension}", "").replace("video/", "audio/")
        return _in_range(context.request, content, kind if kind.startswith("audio/") else "audio/ogg")
    try:
        _, jpeg = await media.thumbnail(content)
    except Unreadable:
        raise web.HTTPNotFound from None
    return web.Response(body=jpeg, content_type="image/jpeg")


def _in_range(request: web.Request, content: bytes, kind: str) -> web.Response:
    """A browser tells a recording's length, and seeks in it, only if it can ask for a part."""
    headers = {"Accept-Ranges": "bytes"}
    with suppress(ValueError):  # a range that cannot be served may be ignored
        if "Range" in request.headers and (part := range(len(content))[request.http_range]):
            headers["Content-Range"] = f"bytes {part[0]}-{part[-1]}/{len(content)}"
            return web.Response(
                status=206, body=content[request.http_range], content_type=kind, headers=headers
            )
    return web.Response(body=content, content_type=kind, headers=headers)
