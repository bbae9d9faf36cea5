"""Finding starting points by keyword, from a bounded number of postings."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from memory.database.connection import Db
from memory.database.query import Query, Rows, known, together
from memory.recall import bm25
from memory.recall.rarity import WeightedQuery
from memory.text import terms
from memory.text.periods import Period

_POSTINGS = 1200  # read in full, for the rarest words
_COMMON_POSTINGS = 300  # read for the other words together
_TOO_COMMON = 30_000  # even intersecting such a word's postings takes too long
_ALIKE = 4  # of messages that match in just the same way, so that repeats cannot take every place
_LEADS = 12

# The subquery and the "+ 0" hide both conditions from the planner, which might otherwise prefer a scan.
_MATCHES = "owned_terms(person_id, terms) @@ (SELECT $2::text::tsquery) AND person_id + 0 = $1::bigint"


class _Posting(NamedTuple):
    id: int
    words: int
    in_period: bool
    matched: str


async def starting_points(
    db: Db, person_id: int, weighted: WeightedQuery, period: Period | None, limit: int, skip: Collection[int]
) -> tuple[list[int], dict[int, float]]:
    """Return the messages that match best, and the leads that claims and summaries give."""
    leads, postings = await together(
        db, _leads_query(person_id, weighted), _postings_query(person_id, weighted, period)
    )
    return _best(weighted, [each for each in postings if each.id not in skip], limit), leads


def _searches(person_id: int, weighted: WeightedQuery) -> Iterator[tuple[str, int]]:
    """Yield tsqueries with their limits: any of the rare words, and the common ones in rare enough pairs."""
    rare: list[str] = []
    common: list[str] = []
    room = _POSTINGS
    for word in weighted.words:
        if word.postings <= room:
            rare += word.rarity
            room -= word.postings
        elif word.postings <= _TOO_COMMON:
            common.append(terms.any_of(word.rarity))
    if rare:
        yield terms.owned(person_id, terms.any_of(rare)), _POSTINGS
    if len(common) > 2:
        yield terms.owned(person_id, *common[:3]), _COMMON_POSTINGS
    if common:
        yield terms.owned(person_id, *common[:2]), _COMMON_POSTINGS


def _postings_query(person_id: int, weighted: WeightedQuery, period: Period | None) -> Query[list[_Posting]]:
    if not (searches := list(_searches(person_id, weighted))):
        return known([])

    def read(rows: Rows) -> list[_Posting]:
        columns = [rows[0][name] or () for name in _Posting._fields]
        return list({each.id: each for each in map(_Posting, *columns)}.values())

    # Arrays, since a thousand rows take longer to read than to find.
    return Query(
        f"""
        SELECT array_agg(id) AS id, array_agg(words) AS words, array_agg(in_period) AS in_period,
            array_agg(matched) AS matched
        FROM unnest((SELECT $2::text[]::tsquery[]), (SELECT $6::integer[])) search (query, most), LATERAL (
            WITH postings AS MATERIALIZED (
                SELECT id, words, at BETWEEN $4 AND $5 IS TRUE AS in_period,
                    {bm25.matched("terms", "$3")} AS matched
                FROM messages WHERE owned_terms(person_id, terms) @@ query AND person_id + 0 = $1::bigint
            )
            SELECT * FROM postings LIMIT most
        ) found
        """,
        person_id,
        [query for query, _ in searches],
        weighted.terms,
        period.start if period else None,
        period.end if period else None,
        [most for _, most in searches],
        read=read,
    )


def _best(weighted: WeightedQuery, postings: Sequence[_Posting], limit: int) -> list[int]:
    if not postings:
        return []
    ids, lengths, in_period, matches = zip(*postings, strict=True)
    scores = bm25.score(
        weighted, bm25.frequencies(weighted, matches), np.array(lengths) / weighted.mean_length
    )
    chosen: list[int] = []
    seen: Counter[tuple[str, int, bool]] = Counter()
    for index in np.argsort(-scores * (1 + np.array(in_period)), kind="stable").tolist():
        seen[likeness := (matches[index], lengths[index], in_period[index])] += 1
        if seen[likeness] <= _ALIKE:
            chosen.append(ids[index])
        if len(chosen) == limit:
            break
    return chosen


def _leads_query(person_id: int, weighted: WeightedQuery) -> Query[dict[int, float]]:
    """The sources of claims and thread summaries that match, each with the share of the question matched."""
    words = [list(word.rarity) for word in weighted.words] + [[term] for term in weighted.unknown]
    if not words:
        return known({})
    wanted = [term for word in words for term in word]
    selective = [
        *weighted.unknown,
        *(t for word in weighted.words if word.postings <= _TOO_COMMON for t in word.rarity),
    ]
    return Query(
        f"""
        WITH claim AS MATERIALIZED (
            SELECT id, {bm25.matched("terms", "$3")} AS matched FROM claims WHERE {_MATCHES}
        ), thread AS MATERIALIZED (
            SELECT id, {bm25.matched("terms", "$3")} AS matched FROM threads WHERE {_MATCHES}
        )
        SELECT source.*, matched
        FROM (SELECT * FROM (TABLE claim LIMIT $4) read ORDER BY length(matched) DESC LIMIT $5) best,
            LATERAL (SELECT message_id FROM statements WHERE claim_id = best.id ORDER BY 1 LIMIT 2) source
        UNION ALL
        SELECT source.*, matched
        FROM (SELECT * FROM (TABLE thread LIMIT $4) read ORDER BY length(matched) DESC LIMIT $5 / 3) best,
            LATERAL (
                SELECT id FROM messages WHERE thread_id = best.id AND role = 'user'
                ORDER BY words DESC LIMIT 2
            ) source
        """,
        person_id,
        terms.owned(person_id, terms.any_of(selective or wanted)),
        wanted,
        _COMMON_POSTINGS,
        _LEADS,
        read=partial(_shares, weighted, words),
    )


def _shares(weighted: WeightedQuery, words: Sequence[Sequence[str]], rows: Rows) -> dict[int, float]:
    weights = [word.weight for word in weighted.words]
    weights += [max(weights, default=1.0)] * len(weighted.unknown)
    shares: dict[int, float] = {}
    for row in rows:
        message_id, matched = row["message_id"], row["matched"]
        present = [any(f"'{term}'" in matched for term in word) for word in words]
        share = float(np.dot(weights, present)) / sum(weights)
        shares[message_id] = max(share, shares.get(message_id, 0.0))
    return shares
