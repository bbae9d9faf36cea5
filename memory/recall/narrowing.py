"""A search that keeps to some dates, platform or speaker. Recall by itself only leans towards those."""

from dataclasses import replace
from datetime import UTC, datetime

from memory.archive import Message
from memory.archive.filtering import Filter
from memory.database.connection import Pool
from memory.models.embedder import Embedder
from memory.recall import question, searching
from memory.recall.question import Question
from memory.recall.searching import Hit
from memory.text import one_line, periods, terms
from memory.text.periods import Period

_LEAST_RANKED = 60  # if the filter may drop many
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


def without_period(words: str, now: datetime) -> tuple[str, Period | None]:
    """A bare "Christmas" or "in May" stays: it is more likely a word to find than a time."""
    period = periods.find(lowered := one_line(words).lower(), now)
    if not period or not (period.is_relative or any(map(str.isdigit, period.phrase))):
        return words, None
    rest = one_line(lowered.replace(period.phrase, " "))
    return rest if terms.content_words(rest) else "", period


def has_words(message: Message, words: str) -> bool:
    """As a Filter `with_speakers` would find."""
    speaker = message.speaker if message.role == "other" and message.speaker else ""
    return not words or terms.share_present(words, f"{speaker} {message.text}") == 1


def read(words: str, wanted: Filter, now: datetime) -> Question:
    asked = question.read(words, now)
    if wanted.since or wanted.before:
        period = Period(
            start=wanted.since or _LONG_AGO, end=wanted.before or now, phrase="", is_relative=True
        )
        asked = replace(asked, period=period)
    platforms = terms.words(wanted.platform)[:1] or asked.maybe_platforms
    return replace(asked, maybe_platforms=platforms, role=wanted.role or asked.role)


async def search(
    pool: Pool, embedder: Embedder, person_id: int, asked: Question, wanted: Filter, limit: int
) -> list[Hit]:
    """Those that bear on the question and pass the filter, the best first."""
    is_narrow = wanted != Filter(phrases=wanted.phrases, with_speakers=wanted.with_speakers)
    hits = await searching.search(
        pool, embedder, person_id, asked, limit=max(limit, _LEAST_RANKED) if is_narrow else limit
    )
    return [each for each in hits if each.is_relevant and wanted.allows(each.message)][:limit]
