"""Preparing messages for the `transcript` macro."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from aiohttp import web
from markupsafe import Markup

from bot.platforms import formatting
from bot.web import markup
from bot.web.context import PageContext
from memory import Claim, Message, archive, claims, lessons
from memory.archive import chats, media
from memory.archive.chats import Heading
from memory.lessons import Lesson

_FOLDED_CHARACTERS, _FOLDED_LINES = 900, 14  # a message with more is folded
_LONGEST_SHOWN = 6000  # characters of a message that is not the one asked for
_LONGEST_MARKDOWN = 30_000


@dataclass(frozen=True, kw_only=True)
class Bubble:
    message: Message
    heading: Heading | None
    html: Markup
    is_focus: bool
    has_marks: bool
    is_long: bool
    is_cut: bool
    file: str | None  # "photo" or "sound"
    facts: Sequence[Claim]  # that came of it
    lessons: Sequence[Lesson]


async def message_or_404(context: PageContext, message_id: int) -> Message:
    if found := await archive.fetch(context.pool, context.person.id, [message_id]):
        return found[0]
    raise web.HTTPNotFound


async def bubbles(
    context: PageContext,
    messages: Sequence[Message],
    focus: Message | None = None,
    *,
    quote: str = "",
    keywords: Collection[str] = (),
) -> list[Bubble]:
    """The focus is shown whole, with a quote or some keywords marked in it."""
    pool, person_id, ids = context.pool, context.person.id, [each.id for each in messages]
    files = await media.extensions(pool, person_id, ids)
    headings = await chats.headings(pool, person_id, {each.thread_id for each in messages})
    facts, taught = (
        await claims.from_messages(pool, person_id, ids),
        await lessons.taught_by(pool, person_id, ids),
    )

    def bubble(message: Message) -> Bubble:
        is_focus = message == focus
        text = message.text if is_focus else message.text[:_LONGEST_SHOWN]
        # People write Markdown only on Discord. A quote is of the words as they were typed.
        is_markdown = message.role == "assistant" or (
            message.platform == "discord" and not (is_focus and quote)
        )
        styled = formatting.parse(text, markdown=is_markdown and len(text) <= _LONGEST_MARKDOWN)
        marked = markup.marks(styled.text, quote, keywords) if is_focus else []
        extension = files.get(message.id)
        return Bubble(
            message=message,
            heading=headings.get(message.thread_id),
            html=markup.html(styled, marked),
            is_focus=is_focus,
            has_marks=bool(marked),
            is_long=len(styled.text) > _FOLDED_CHARACTERS or styled.text.count("\n") > _FOLDED_LINES,
            is_cut=len(text) < len(message.text),
            file=extension and ("photo" if extension in media.PICTURES else "sound"),
            facts=facts.get(message.id, ()),
            lessons=taught.get(message.id, ()),
        )

    return await asyncio.to_thread(list, map(bubble, messages))
