"""Finding the messages that bear on a question, by keyword and by meaning."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from memory import archive, terms
from memory.archive import Message
from memory.database.connection import Pool
from memory.models.embedder import Embedder, EmbedderUnavailable
from memory.recall import keywords, periods, vectors
from memory.text import one_line

log = logging.getLogger(__name__)

_CANDIDATES = 100
_CLOSE_IN_MEANING = 0.35
_KEYWORD_WEIGHT = 0.4
_PERIOD_WEIGHT = 0.4


@dataclass(frozen=True, kw_only=True)
class Hit:
    message: Message
    score: float  # comparable only within one search
    relevant: bool  # whether it bears on the question at all, rather than being the least bad


async def search(
    pool: Pool,
    embedder: Embedder,
    person_id: int,
    query: str,
    *,
    now: datetime,
    limit: int,
    skip: Collection[int] = (),
) -> list[Hit]:
    """The best messages, best first. `now` is in the person's zone."""
    wanted = max(limit, _CANDIDATES) + len(skip)
    period = periods.find(one_line(query).lower(), now)
    if period and period.is_relative:
        query = one_line(query).lower().replace(period.phrase, "")
    by_keyword = await keywords.best(pool, person_id, terms.keywords(query), wanted)
    try:
        [vector] = await embedder.embed([query], query=True)
    except EmbedderUnavailable as error:
        log.warning("Recalling by keyword alone. %s", error)
        by_meaning = {}
    else:
        by_meaning = await vectors.best(
            pool, person_id, embedder.name, vector, wanted, also=by_keyword.keys()
        )

    best_keyword = max(by_keyword.values(), default=1.0)
    scores = {
        id_: by_meaning.get(id_, 0.0) + _KEYWORD_WEIGHT * by_keyword.get(id_, 0.0) / best_keyword
        for id_ in (by_keyword.keys() | by_meaning.keys()) - set(skip)
    }
    hits = [
        Hit(
            message=message,
            score=scores[message.id]
            + _PERIOD_WEIGHT * bool(period and period.start <= message.at < period.end),
            relevant=message.id in by_keyword or by_meaning[message.id] >= _CLOSE_IN_MEANING,
        )
        for message in await archive.fetch(pool, person_id, list(scores))
    ]
    return sorted(hits, key=lambda hit: -hit.score)[:limit]
