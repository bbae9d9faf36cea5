"""Finding starting points in the period, or on the platform, that a question names."""

from datetime import UTC, datetime, timedelta

from memory.database.query import Query, known
from memory.recall.rarity import WeightedQuery
from memory.recall.vectors import QueryVector
from memory.text import terms
from memory.text.periods import Period

_READ = 800  # messages, the latest
_AFTERMATH = timedelta(days=3)  # people tell of a day on the days after it


def best_query(
    person_id: int,
    weighted: WeightedQuery,
    period: Period | None,
    query_vector: QueryVector | None,
    limit: int,
) -> Query[list[int]]:
    """The messages there that are closest to the question's subject or, if it has none, that say the most."""
    if not period and not weighted.platform:
        return known([])
    start, end = (period.start, period.end) if period else (datetime.min.replace(tzinfo=UTC), None)
    if end and weighted.has_subject:
        end += _AFTERMATH
    on_platform = "lower(platform) = $5 AND platform IS NOT NULL" if weighted.platform else "$5::text IS NULL"
    subject = query_vector if weighted.has_subject else None
    return Query(
        f"""
        SELECT id FROM (
            SELECT id, role, words, terms FROM messages
            WHERE person_id = $1 AND at >= $2 AND at < coalesce($3, 'infinity'::timestamptz) AND {on_platform}
            ORDER BY at DESC LIMIT $4
        ) latest
        ORDER BY (
            SELECT embedding <#> $6 FROM vectors WHERE message_id = latest.id AND model_id = $7 AND part = 0
        ) - 0.2 * (terms @@ nullif($8, '')::tsquery IS TRUE)::integer, role DESC, words DESC
        LIMIT $9
        """,
        person_id,
        start,
        end,
        _READ,
        weighted.platform,
        subject.telling if subject else None,
        subject.model_id if subject else None,
        terms.any_of(weighted.terms),
        limit,
        read=lambda rows: [row["id"] for row in rows],
    )
