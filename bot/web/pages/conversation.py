"""Reading on from a message, in either direction, and serving a message's photo or sound."""

import mimetypes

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
        return web.Response(body=content, content_type=kind if kind.startswith("audio/") else "audio/ogg")
    try:
        _, jpeg = await media.thumbnail(content)
    except Unreadable:
        raise web.HTTPNotFound from None
    return web.Response(body=jpeg, content_type="image/jpeg")
