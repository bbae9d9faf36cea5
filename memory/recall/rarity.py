"""Weighing a question's words against one person's archive."""

import math
from dataclasses import dataclass
from functools import partial

from memory.database.query import Query, Rows
from memory.recall.question import Keyword, Question
from memory.text import languages, terms

_MOST_WORDS = 14  # the rarest ones, so that a long paste costs no more than a question
_BORROWED_WEIGHT = 0.6
_PLAIN_WEIGHT = 0.3
_REGULAR_SPEAKER = 0.05  # someone with this share of the messages is named as a speaker, not as a subject


@dataclass(frozen=True, kw_only=True)
class Word:
    """A keyword, by the forms of it that the archive has."""

    rarity: dict[str, float]  # each form's inverse document frequency
    postings: int  # how many messages have one of them, at most

    @property
    def weight(self) -> float:
        return max(self.rarity.values())


@dataclass(frozen=True, kw_only=True)
class WeightedQuery:
    words: list[Word]  # rarest first
    unknown: list[str]  # terms that no message has, though a claim or a summary may
    missing: float  # the weight of the words that no message has in any form
    speaker: str | None  # the one speaker whom the question names
    platform: str | None
    has_subject: bool  # or else it names only a time or a place
    messages: int
    mean_length: float

    @property
    def terms(self) -> list[str]:
        return [term for word in self.words for term in word.rarity]


def weigh_query(person_id: int, question: Question) -> Query[WeightedQuery]:
    """Find how rare each of a question's words is, and which of them name a speaker or a platform."""
    wanted = [
        *(form for keyword in question.keywords for form in (*keyword.forms, *keyword.bridged)),
        *(terms.speaker_label(keyword.word) for keyword in question.keywords),
        *map(terms.platform_label, question.maybe_platforms),
    ]
    return Query(
        """
        SELECT size.messages, size.words, found.* FROM archive_sizes size, LATERAL (
            SELECT array_agg(term) AS terms, array_agg(messages) AS counts
            FROM term_counts WHERE person_id = $1 AND term = ANY($2)
        ) found
        WHERE person_id = $1 AND size.messages > 0
        """,
        person_id,
        wanted,
        read=partial(_weigh, question),
    )


def _weigh(question: Question, rows: Rows) -> WeightedQuery:
    row = rows[0] if rows else None
    total, length = (row["messages"], row["words"]) if row else (0, 0)
    counts = dict(zip(row["terms"], row["counts"], strict=True)) if row and row["terms"] else {}

    def spoken(keyword: Keyword) -> int:
        return 0 if keyword.is_borrowed else counts.get(terms.speaker_label(keyword.word), 0)

    def word(keyword: Keyword) -> Word:
        scale = _BORROWED_WEIGHT if keyword.is_borrowed else 1.0
        known = {form: counts[form] for form in keyword.forms if form in counts}
        rarity = {form: scale * _rarity(form, count, total) for form, count in known.items()}
        others = [form for form in keyword.bridged if form in counts and form not in known]
        postings = min(sum(counts[form] for form in (*known, *others)), total)
        # Together they are one word, and as common as that: a rare synonym says no more than the word.
        rarity |= {form: scale * keyword.bridged[form] * _rarity(form, postings, total) for form in others}
        return Word(rarity=rarity, postings=postings)

    platform = next((word for word in question.maybe_platforms if terms.platform_label(word) in counts), None)
    speakers = [keyword.word for keyword in question.keywords if spoken(keyword)]
    subject = [
        keyword
        for keyword in question.keywords
        if keyword.word != platform and spoken(keyword) <= _REGULAR_SPEAKER * total
    ]
    every = list(map(word, reversed(subject)))
    words = {tuple(each.rarity): each for each in every if each.rarity}
    named_period = question.period.phrase if question.period else ""
    return WeightedQuery(
        words=sorted(words.values(), key=lambda each: -each.weight)[:_MOST_WORDS],
        unknown=[form for keyword in subject for form in keyword.forms if form not in counts][:_MOST_WORDS],
        missing=sum(not each.rarity for each in every) * _rarity("", 1, max(total, 1)),
        speaker=speakers[0] if len(speakers) == 1 else None,
        platform=platform,
        has_subject=any(keyword.word not in named_period for keyword in subject),
        messages=total,
        mean_length=max(length / max(total, 1), 1.0),
    )


def _rarity(term: str, count: int, total: int) -> float:
    # In a young archive even "will" is rare, and would match as well as the name Will.
    is_plain = term in languages.all_of("function_words")
    return math.log(1 + (total - count + 0.5) / (count + 0.5)) * (_PLAIN_WEIGHT if is_plain else 1.0)
