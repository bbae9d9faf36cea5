"""Finding the messages that bear on a question, without calling a chat model.

Indexes give a few dozen starting points: by keyword, by meaning, by time and place, and from claims and
summaries. Those and the turns around them are then ranked as parts of a conversation.
"""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from memory import archive
from memory.archive import Message, passages
from memory.database.connection import Pool
from memory.database.query import together
from memory.models.embedder import Embedder
from memory.recall import candidates, echoes, features, keywords, ranker, rarity, scope, snippets, vectors
from memory.recall.bm25 import Array
from memory.recall.candidates import Candidates, Flags
from memory.recall.question import Question
from memory.recall.ranker import Ranker
from memory.recall.rarity import WeightedQuery
from memory.recall.vectors import QueryVector
from memory.text import count_tokens, terms

_SEEDS = 30  # from each of the two indexes
_SCOPE_SEEDS = 12
_FURTHER = 40  # from each, which are ranked without the turns around them
_CLOSE_IN_MEANING = 0.35  # the cosine from which a message is relevant
_ALIKE = 0.5  # and from which it means much the same
_CROWDING = 0.3


@dataclass(frozen=True, kw_only=True)
class Hit:
    message: Message
    score: float  # comparable only within one search
    is_relevant: bool  # whether it bears on the question at all, rather than being the least bad
    # Where in the message it matched: by these terms or, with none, by the meaning of this part.
    _keywords: Sequence[str] = field(repr=False)
    _part: int = field(repr=False)

    def excerpt(self, tokens: int) -> str:
        """The text or, if that is longer than so many tokens, the part of it that matched."""
        text = self.message.text
        if count_tokens(text) <= tokens:
            return text
        parts = passages.of_message(text, self.message.role) if self._part else []
        part = terms.keywords("".join(parts[self._part : self._part + 1]))
        found = snippets.around(text, [*self._keywords, *part], tokens)
        if not (self._keywords and part) or not set(self._keywords).isdisjoint(terms.keywords(found)):
            return found
        # Its words are in one place and its meaning in another, and either may be what is wanted.
        return " ".join(snippets.around(text, each, tokens // 2) for each in (self._keywords, part))


@dataclass(frozen=True, kw_only=True)
class Match:
    """A hit whose message has not been fetched yet."""

    message_id: int
    score: float
    is_relevant: bool
    has_keywords: bool
    best_part: int  # of the message, by meaning


async def search(
    pool: Pool, embedder: Embedder, person_id: int, question: Question, *, limit: int
) -> list[Hit]:
    """The best messages, best first."""
    weighted, found = await gather(pool, embedder, person_id, question, limit=limit)
    matches = ranked(question, weighted, found)[:limit] if found else []
    return hits(
        question, matches, await archive.fetch(pool, person_id, [each.message_id for each in matches])
    )


def ranked(question: Question, weighted: WeightedQuery, found: Candidates) -> list[Match]:
    scores = rank(question, weighted, found, ranker.fitted())
    is_relevant, has_keywords = (
        _bears_on(question, weighted, found).tolist(),
        np.atleast_1d(found.counts.any(axis=0)),
    )
    return [
        Match(
            message_id=found.ids[index],
            score=float(scores[index]),
            is_relevant=is_relevant[index],
            has_keywords=bool(has_keywords[index]),
            best_part=found.best_part[index],
        )
        for index in np.lexsort((found.at, -scores)).tolist()
    ]


async def alike(
    pool: Pool, embedder: Embedder, person_id: int, text: str, *, limit: int, skip: Collection[int]
) -> list[int]:
    """The messages that mean much the same, whatever their words, the nearest first."""
    model, size = await vectors.model_query(embedder).run(pool), await archive.size(pool, person_id)
    query_vector = vectors.comparable(await vectors.embed_question(embedder, text), model)
    nearest = vectors.nearest_query(person_id, query_vector, limit, skip, messages=size, least_cosine=_ALIKE)
    return await nearest.run(pool)


def hits(question: Question, matches: Sequence[Match], messages: Sequence[Message]) -> list[Hit]:
    """Join matches to their messages, leaving out any that were erased in between."""
    by_id, keywords = {message.id: message for message in messages}, question.terms
    return [
        Hit(
            message=message,
            score=each.score,
            is_relevant=each.is_relevant,
            _keywords=keywords if each.has_keywords else (),
            _part=each.best_part,
        )
        for each in matches
        if (message := by_id.get(each.message_id))
    ]


async def gather(
    pool: Pool,
    embedder: Embedder,
    person_id: int,
    question: Question,
    *,
    limit: int,
    skip: Collection[int] = (),
) -> tuple[WeightedQuery, Candidates | None]:
    """Weigh a question, and fetch the candidates around its starting points."""
    wanted = max(limit, _SEEDS)
    weighted, model, usual = await together(
        pool,
        rarity.weigh_query(person_id, question),
        vectors.model_query(embedder),
        vectors.usual_query(person_id, embedder),
    )

    async def by_meaning() -> tuple[QueryVector | None, list[int], list[int]]:
        query_vector = vectors.comparable(
            await vectors.embed_question(embedder, question.text, question.context), model, usual
        )
        in_scope, nearest = await together(
            pool,
            scope.best_query(person_id, weighted, question.period, query_vector, limit + _FURTHER),
            vectors.nearest_query(
                person_id, query_vector, wanted + _FURTHER, skip, messages=weighted.messages
            ),
        )
        return query_vector, [*in_scope[:_SCOPE_SEEDS], *nearest[:wanted]], [*in_scope, *nearest]

    (query_vector, seeds, further), (by_keyword, leads) = await asyncio.gather(
        by_meaning(),
        keywords.starting_points(pool, person_id, weighted, question.period, wanted + _FURTHER, skip),
    )
    return weighted, await candidates.around(
        pool,
        person_id,
        {*seeds, *by_keyword[:wanted], *leads},
        {*further, *by_keyword},
        weighted,
        query_vector,
        leads,
        skip,
    )


def rank(question: Question, weighted: WeightedQuery, found: Candidates, by: Ranker) -> Array:
    values = features.compute(question, weighted, found)
    scores = by.scores(values)
    if not weighted.has_subject and values["time_and_place"].max() == 1:
        # "What did we talk about yesterday?" is about nothing but its time, so that alone decides.
        return np.asarray(values["length"] + found.is_users + 100 * (values["time_and_place"] == 1))
    return echoes.demoted(question, weighted, found, scores - _crowding(found, scores))


def _crowding(found: Candidates, scores: Array) -> Array:
    """A small penalty for a thread's later hits, since an answer is often spread over several threads."""
    order = np.lexsort((-scores, found.thread))
    place = np.empty(len(order))
    place[order] = np.arange(len(order)) - np.searchsorted(found.thread[order], found.thread[order])
    return _CROWDING * np.log1p(place)


def _bears_on(question: Question, weighted: WeightedQuery, found: Candidates) -> Flags:
    is_there = features.time_and_place(question, weighted, found) == 1
    if not weighted.has_subject and (question.period or weighted.platform):
        return np.asarray(is_there)
    matches = found.counts.any(axis=0) | (found.lead > 0) | (found.plain_cosine >= _CLOSE_IN_MEANING)
    return np.asarray(matches | (features.answering(found, matches * found.asks) > 0))
