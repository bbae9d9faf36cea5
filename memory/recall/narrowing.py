"""A search that keeps to some dates, platform or speaker. Recall by itself only leans towards those."""

from dataclasses import replace
from datetime import UTC, datetime

from memory.archive.filtering import Filter
from memory.database.connection import Pool
from memory.models.embedder import Embedder
from memory.recall import question, searching
from memory.recall.question import Question
from memory.recall.searching import Hit
from memory.text import terms
from memory.text.periods import Period

_LEAST_RANKED = 60  # if the filter may drop many
_LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)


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
    is_narrow = wanted != Filter(phrases=wanted.phrases)
    hits = await searching.search(
        pool, embedder, person_id, asked, limit=max(limit, _LEAST_RANKED) if is_narrow else limit
    )
    return [each for each in hits if each.is_relevant and wanted.allows(each.message)][:limit]
