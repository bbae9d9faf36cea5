"""The messages to be ranked: the starting points, with the conversation around each."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memory.database.connection import Db
from memory.recall import bm25
from memory.recall.bm25 import Array
from memory.recall.rarity import WeightedQuery
from memory.recall.vectors import QueryVector

REACH = 4  # messages on either side of a starting point

Flags = NDArray[np.bool_]


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """Columns, with a row for each message, in the order of the conversation."""

    ids: list[int]
    stretch: NDArray[np.int64]  # equal for messages that follow one another with no gap
    thread: NDArray[np.int64]
    opens_thread: Flags
    at: Array  # in seconds
    is_users: Flags
    speakers: Sequence[str | None]
    platforms: Sequence[str | None]
    words: Array
    asks: Array
    tells_time: Flags
    tells_number: Flags
    about_self: Flags
    counts: Array  # the question's terms by messages
    plain_cosine: Array  # of any part; NaN for a message with no vector yet
    best_cosine: Array  # this and the rest are with the question's telling vector
    best_part: Sequence[int]
    whole_cosine: Array
    lead: Array  # how well a claim or summary that came from it matches


async def around(
    db: Db,
    person_id: int,
    seeds: Collection[int],
    further: Collection[int],
    weighted: WeightedQuery,
    query_vector: QueryVector | None,
    leads: Mapping[int, float],
    skip: Collection[int],
) -> Candidates | None:
    """Fetch what ranking needs of the starting points, the messages near them and some `further` ones."""
    rows = await db.fetch(
        f"""
        WITH near AS (
            SELECT near.id, lag(near.id) OVER (PARTITION BY seed.id ORDER BY near.at, near.id) AS previous
            FROM messages seed, LATERAL (
                (
                    SELECT id, at FROM messages
                    WHERE thread_id = seed.thread_id AND (at, id) <= (seed.at, seed.id)
                    ORDER BY at DESC, id DESC LIMIT {REACH + 1}
                ) UNION ALL (
                    SELECT id, at FROM messages
                    WHERE thread_id = seed.thread_id AND (at, id) > (seed.at, seed.id)
                    ORDER BY at, id LIMIT {REACH}
                )
            ) near
            WHERE seed.id = ANY($2) AND seed.person_id + 0 = $1::bigint
            UNION ALL SELECT unnest($8::bigint[]), NULL
        )
        SELECT message.id, previous, thread_id, date_part('epoch', at) AS at, role = 'user' AS is_users,
            previous IS NULL AND at = (SELECT started_at FROM threads WHERE id = thread_id) AS opens_thread,
            speaker, platform, words, asks, tells_time, tells_number, about_self,
            {bm25.matched("terms", "$3")} AS matched,
            coalesce(best[1], 'NaN') AS best_cosine, coalesce(best[2]::integer, 0) AS best_part,
            coalesce(whole, 'NaN') AS whole_cosine, coalesce(plain, 'NaN') AS plain_cosine
        FROM (SELECT id, max(previous) AS previous FROM near WHERE id <> ALL($6) GROUP BY id) linked,
            LATERAL (
                SELECT * FROM messages WHERE id = linked.id AND person_id + 0 = $1::bigint OFFSET 0
            ) message,
            LATERAL (
                SELECT max(ARRAY[cosine, part]) AS best, max(cosine) FILTER (WHERE part = 0) AS whole,
                    max(plain) AS plain
                FROM (
                    SELECT part, -(embedding <#> $4) AS cosine, -(embedding <#> $7) AS plain FROM vectors
                    WHERE message_id = linked.id AND model_id = $5 OFFSET 0
                ) parts
            ) cosines
        ORDER BY thread_id, message.at, message.id
        """,
        person_id,
        seeds,
        weighted.terms,
        query_vector.telling if query_vector else None,
        query_vector.model_id if query_vector else None,
        skip,
        query_vector.vector if query_vector else None,
        further,
    )
    if not rows:
        return None
    column = dict(zip(rows[0].keys(), zip(*rows, strict=True), strict=True))
    ids = list(column["id"])
    return Candidates(
        ids=ids,
        stretch=np.cumsum([a != b for a, b in zip(column["previous"], [0, *ids], strict=False)]),
        thread=np.unique(column["thread_id"], return_inverse=True)[1],
        opens_thread=np.array(column["opens_thread"]),
        at=np.array(column["at"]),
        is_users=np.array(column["is_users"]),
        speakers=column["speaker"],
        platforms=column["platform"],
        words=np.array(column["words"], dtype=float),
        asks=np.array(column["asks"]),
        tells_time=np.array(column["tells_time"]),
        tells_number=np.array(column["tells_number"]),
        about_self=np.array(column["about_self"]),
        counts=bm25.frequencies(weighted, column["matched"]),
        plain_cosine=np.array(column["plain_cosine"]),
        best_cosine=np.array(column["best_cosine"]),
        best_part=column["best_part"],
        whole_cosine=np.array(column["whole_cosine"]),
        lead=np.array([leads.get(id_, 0.0) for id_ in ids]),
    )
