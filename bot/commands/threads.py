"""/threads: the latest conversations, or those of some period, on every platform."""

from datetime import datetime, timedelta

from bot.commands import lists
from bot.commands.base import Request
from memory.archive import chats
from memory.archive.chats import Conversation
from memory.text import one_line, periods, terms
from memory.text.ids import parse_id
from memory.text.periods import Period

_THREADS = 10
_LAST_PAGE = 10**6
_LONGEST_PERIOD = 100  # characters
_OPENING_CHARACTERS = 100


async def show(request: Request) -> str:
    say = request.say
    words, _, number = f" {one_line(request.argument, _LONGEST_PERIOD).lower()}".partition(" page ")
    words, page = words.strip(), min(parse_id(number or "1") or 0, _LAST_PAGE)
    period = _period(words, request.local(request.now)) if words else None
    if not page or (words and not period):
        return say("threads.unknown")
    since, before = (period.start, period.end) if period else (None, None)
    found = await chats.conversations(
        request.pool, request.person.id, _THREADS + 1, (page - 1) * _THREADS, since=since, before=before
    )
    command, has_more = one_line(f"/threads {words} page"), len(found) > _THREADS
    lists.offer_pages(request, command, page, has_more=has_more)
    if not found:
        return say("threads.none_then" if period or page > 1 else "threads.nothing")
    heading = say("threads.heading")
    if period:
        heading = say(
            "threads.between", first=say.day(period.start), last=say.day(period.end - timedelta(days=1))
        )
    more = [say("list.more", next=f"{command} {page + 1}")] if has_more else []
    return "\n\n".join([heading, *(_entry(request, thread) for thread in found[:_THREADS]), *more])


def _period(words: str, now: datetime) -> Period | None:
    """The period that the words name, if they say nothing else."""
    for text in (words, f"in {words}", f"bulan {words}", f"on {words}"):
        period = periods.find(text, now)
        if period and set(terms.content_words(words)) <= set(terms.words(period.phrase)):
            return period
    return None


def _entry(request: Request, thread: Conversation) -> str:
    size = request.say("threads.size", count=thread.messages)
    about = thread.summary or one_line(thread.opening, _OPENING_CHARACTERS)
    about = f"{thread.title}: {about}" if thread.title else about
    return f"{request.stamp(thread.at, *thread.platforms)} · {size}\n{about}"
