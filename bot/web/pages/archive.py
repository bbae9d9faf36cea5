"""Searching the archive, its threads by date, and the conversation around a message."""

import asyncio
import mimetypes
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from aiohttp import web

from bot.web.visit import PAGE_SIZE, Visit
from memory import Message, archive
from memory.archive import media, threads
from memory.recall import snippets
from memory.text import terms

_GUESSES = 20
_SNIPPET_TOKENS = 110
_BEFORE, _AFTER = 6, 30
_LONGEST_SHOWN = 4000  # characters of a message that is not the one asked for


async def show(visit: Visit) -> web.Response:
    size = await archive.size(visit.pool, visit.person.id)
    if words := visit.query("q"):
        return await _search(visit, words, size)
    before = None
    with suppress(ValueError, OverflowError):
        before = datetime.combine(
            date.fromisoformat(visit.query("until")) + timedelta(days=1), time(), visit.zone
        )
    listed = await threads.latest(visit.pool, visit.person.id, PAGE_SIZE + 1, visit.offset, before=before)
    return visit.render("threads", threads=listed[:PAGE_SIZE], has_next=len(listed) > PAGE_SIZE, size=size)


async def _search(visit: Visit, words: str, size: int) -> web.Response:
    """All that has the words or, failing that, what recall finds."""
    keywords = [form for word in terms.search_words(words) for form in terms.forms(word)]
    exact = await archive.having(visit.pool, visit.person.id, words, PAGE_SIZE + 1, visit.offset)
    found = [(each, snippets.around(each.text, keywords, _SNIPPET_TOKENS)) for each in exact[:PAGE_SIZE]]
    if not exact and visit.page == 1:
        hits = await visit.site.memory.recall(visit.person, words, limit=_GUESSES)
        found = [(hit.message, hit.excerpt(_SNIPPET_TOKENS)) for hit in hits if hit.is_relevant]
    return visit.render(
        "search",
        found=[(message, terms.highlight(excerpt, keywords)) for message, excerpt in found],
        are_guesses=not exact,
        has_next=len(exact) > PAGE_SIZE,
        size=size,
    )


async def message_or_404(visit: Visit, message_id: int) -> Message:
    for message in await archive.fetch(visit.pool, visit.person.id, [message_id]):
        return message
    raise web.HTTPNotFound


async def talk(
    visit: Visit, messages: list[Message], focus: Message | None = None, quote: str = ""
) -> dict[str, object]:
    """What the `talk` macro shows."""

    def pieces(message: Message) -> tuple[str, str, str]:
        if message != focus:
            return message.text[:_LONGEST_SHOWN] + "…" * (len(message.text) > _LONGEST_SHOWN), "", ""
        return message.text.partition(quote) if quote else (message.text, "", "")

    files = await media.extensions(visit.pool, visit.person.id, [each.id for each in messages])
    return {
        "messages": [(each, pieces(each)) for each in messages],
        "focus": focus,
        "files": {
            id_: "photo" if extension in media.PICTURES else "sound" for id_, extension in files.items()
        },
    }


async def conversation(visit: Visit) -> web.Response:
    message = await message_or_404(visit, visit.id)
    before, after = (_AFTER, 0) if visit.query("back") else (_BEFORE, _AFTER)
    around = await archive.around(visit.pool, visit.person.id, message, before + 1, after + 1)
    place = [each.id for each in around].index(message.id)
    earlier = around.pop(0) if place > before else None
    later = around.pop() if len(around) + bool(earlier) - place - 1 > after else None
    return visit.render("conversation", talk=await talk(visit, around, message), earlier=earlier, later=later)


async def file(visit: Visit) -> web.Response:
    """A picture is made afresh, and anything else is sent only as sound, so no file can pass for a page."""
    extension = (await media.extensions(visit.pool, visit.person.id, [visit.id])).get(visit.id)
    if not extension or not (content := await media.content(visit.pool, visit.person.id, visit.id)):
        raise web.HTTPNotFound
    if extension not in media.PICTURES:
        kind = mimetypes.types_map.get(f".{extension}", "")
        return web.Response(body=content, content_type=kind if kind.startswith("audio/") else "audio/ogg")
    try:
        return web.Response(
            body=(await asyncio.to_thread(media.thumbnail, content))[1], content_type="image/jpeg"
        )
    except media.NotAPicture:
        raise web.HTTPNotFound from None
