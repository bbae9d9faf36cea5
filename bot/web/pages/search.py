"""Searching the archive: the best by words and meaning, and then every other message that has the words."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from aiohttp import web

from bot.web import calendars, markup
from bot.web.calendars import Span
from bot.web.context import PAGE_SIZE, PageContext
from memory import Hit, Message, archive
from memory.archive import Role, chats, filtering
from memory.archive.filtering import Filter
from memory.recall import narrowing, snippets
from memory.recall.question import Question
from memory.text import one_line
from memory.text.periods import Period

_FIELDS = ("q", "from", "to", "platform", "speaker")
_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}
_OTHER = "other:"  # before a speaker's name
_RANKED = 30
_BEST = 10  # of those that have the words
_CLOSE, _CLOSE_ALONE = 5, 20  # of those that do not, beside some that do or by themselves
_TITLES, _MOST_TITLES = 5, 200
_SNIPPET_TOKENS = 110


@dataclass(frozen=True, kw_only=True)
class Result:
    message: Message
    pieces: list[tuple[str, bool]]  # of its snippet, each with whether it matched
    has_words: bool


def is_asked(context: PageContext) -> bool:
    return any(map(context.query, _FIELDS))


async def choices(context: PageContext) -> dict[str, dict[str, str]]:
    """For each field that is a list, its values and their labels."""
    say, pool, person_id = context.say, context.pool, context.person.id
    return {
        "platform": {
            each: archive.platform_name(each) for each in await filtering.platforms(pool, person_id)
        },
        "speaker": {
            "user": say("speaker.user"),
            "assistant": context.person.companion_name or say("speaker.assistant"),
            **{_OTHER + each: each for each in await filtering.speakers(pool, person_id)},
        },
    }


async def show(context: PageContext) -> web.Response:
    pool, person_id = context.pool, context.person.id
    wanted, period = _filter(context)
    words = " ".join(wanted.phrases)
    asked = narrowing.read(words, wanted, context.now)
    hits = await _ranked(context, asked, words, wanted) if words and not context.query("newest") else []
    best = [hit for hit, has_words in hits if has_words][:_BEST]
    rest = await filtering.matching(
        pool,
        person_id,
        replace(wanted, without=[each.message.id for each in best]),
        PAGE_SIZE,
        context.offset,
    )
    total = len(best) + rest.total
    close = [hit for hit, has_words in hits if not has_words][: _CLOSE if total else _CLOSE_ALONE]
    titled = []
    if context.page > 1:
        best = close = []
    elif words and not wanted.role:
        titled = await chats.conversations(
            pool,
            person_id,
            _MOST_TITLES if context.query("titles") else _TITLES + 1,
            since=wanted.since,
            before=wanted.before,
            titled=words,
            platform=wanted.platform,
        )
    return context.render(
        "search",
        size=await archive.size(pool, person_id),
        filters=await choices(context),
        words=words,
        period=period and [context.day(each) for each in (period.start, period.end - timedelta(days=1))],
        has_bad_dates=any(
            context.query(each) and not calendars.parse_day(context.query(each)) for each in ("from", "to")
        )
        or bool(wanted.since and wanted.before and wanted.since >= wanted.before),
        titled=titled if context.query("titles") else titled[:_TITLES],
        has_more_titles=len(titled) > _TITLES and not context.query("titles"),
        results=await asyncio.to_thread(_results, asked.terms, best, close, rest.messages),
        total=total,
        has_next=rest.total > context.offset + PAGE_SIZE,
    )


def _filter(context: PageContext) -> tuple[Filter, Period | None]:
    """What the form asks for, and the period that was taken from its words, if any."""
    first, last = (calendars.parse_day(context.query(each)) for each in ("from", "to"))
    since = Span("day", first).start(context) if first else None
    before = Span("day", last).next.start(context) if last else None
    words, speaker = one_line(context.query("q")), context.query("speaker")
    period = None
    if not (first or last or context.query("literal")):
        words, period = narrowing.without_period(words, context.now)
    if period:
        since, before = period.start, period.end
    name = speaker.removeprefix(_OTHER) if speaker.startswith(_OTHER) else ""
    wanted = Filter(
        phrases=[words] if words else [],
        with_speakers=True,
        since=since,
        before=before,
        platform=context.query("platform").lower(),
        role="other" if name else _ROLES.get(speaker),
        speaker=name,
    )
    return wanted, period


async def _ranked(
    context: PageContext, asked: Question, words: str, wanted: Filter
) -> list[tuple[Hit, bool]]:
    """What recall finds, best first, and whether each has all the words."""
    embedder = context.site.memory.embedder
    kept = await narrowing.search(context.pool, embedder, context.person.id, asked, wanted, _RANKED)
    return await asyncio.to_thread(
        lambda: [(each, narrowing.has_words(each.message, words)) for each in kept]
    )


def _results(
    keywords: Sequence[str], best: Sequence[Hit], close: Sequence[Hit], rest: Sequence[Message]
) -> list[Result]:
    by_words = [
        (each, snippets.around(each.text, keywords, _SNIPPET_TOKENS), True)
        for each in (*(hit.message for hit in best), *rest)
    ]
    by_meaning = [(hit.message, hit.excerpt(_SNIPPET_TOKENS), False) for hit in close]
    return [
        Result(message=message, pieces=markup.snippet(message, snippet, keywords), has_words=has_words)
        for message, snippet, has_words in (*by_words[:_BEST], *by_meaning, *by_words[_BEST:])
    ]
