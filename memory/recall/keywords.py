"""Finding starting points by keyword, from a bounded number of postings."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
from asyncpg import Record

from memory.database.connection import Db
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


def _queries(person_id: int, weighted: WeightedQuery) -> Iterator[tuple[str, int]]:
    """Any of the rare words; and the common ones in pairs, which are rare enough."""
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


async def best(
    db: Db, person_id: int, weighted: WeightedQuery, period: Period | None, limit: int, skip: Collection[int]
) -> list[int]:
    found: dict[int, Record] = {}
    for query, postings in _queries(person_id, weighted):
        rows = await db.fetch(
            f"""
            WITH postings AS MATERIALIZED (
                SELECT id, words, at BETWEEN $4 AND $5 IS TRUE AS in_period, {bm25.matched("terms", "$3")}
                FROM messages WHERE {_MATCHES}
            )
            SELECT * FROM postings LIMIT $6
            """,
            person_id,
            query,
            weighted.terms,
            *((period.start, period.end) if period else (None, None)),
            postings,
        )
        found |= {row[0]: row for row in rows if row[0] not in skip}
    if not found:
        return []

    ids, lengths, in_period, matches = zip(*found.values(), strict=True)
    scores = bm25.score(
        weighted, bm25.frequencies(weighted, matches), np.array(lengths) / weighted.mean_length
    )
    chosen: list[int] = []
    seen: Counter[tuple[str, int, bool]] = Counter()
    for index in np.argsort(-scores * (1 + np.array(in_period)), kind="stable"):
        seen[likeness := (matches[index], lengths[index], in_period[index])] += 1
        if seen[likeness] <= _ALIKE:
            chosen.append(ids[index])
        if len(chosen) == limit:
            break
    return chosen


async def leads(db: Db, person_id: int, weighted: WeightedQuery) -> dict[int, float]:
    """The sources of claims and thread summaries that match, each with the share of the question matched."""
    words = [list(word.rarity) for word in weighted.words] + [[term] for term in weighted.unknown]
    if not words:
        return {}
    wanted = [term for word in words for term in word]
    telling = [
        *weighted.unknown,
        *(t for word in weighted.words if word.postings <= _TOO_COMMON for t in word.rarity),
    ]
    rows = await db.fetch(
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
        terms.owned(person_id, terms.any_of(telling or wanted)),
        wanted,
        _COMMON_POSTINGS,
        _LEADS,
    )
    weights = [word.weight for word in weighted.words]
    weights += [max(weights, default=1.0)] * len(weighted.unknown)
    shares: dict[int, float] = {}
    for message_id, matched in rows:
        present = [any(f"'{term}'" in matched for term in word) for word in words]
        share = float(np.dot(weights, present)) / sum(weights)
        shares[message_id] = max(share, shares.get(message_id, 0.0))
    return shares
