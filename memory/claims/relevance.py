"""Finding the claims that bear on some words or messages."""

import itertools
from collections.abc import Collection, Sequence
from datetime import date, datetime

from memory.claims import attributes, entities
from memory.claims.queries import COLUMNS, Claim, grouped_by
from memory.claims.rebuilding import LEAST_RANK
from memory.database.query import Query, known, rows_as
from memory.text import terms

_MOST_KEYWORDS = 24
_POSTINGS = 100  # read for each keyword

# The claims that match the `keyword_queries` in $2, once for each, with more weight the rarer the keyword.
KEYWORD_MATCHES = f"""
    SELECT id, count(*) OVER (PARTITION BY query) ^ -0.5 AS weight
    FROM unnest($2::text[]::tsquery[]) query, LATERAL (
        WITH postings AS MATERIALIZED (SELECT id FROM claims WHERE owned_terms(person_id, terms) @@ query)
        TABLE postings LIMIT {_POSTINGS}
    ) found
"""


def keyword_queries(
    person_id: int, text: str, most: int = _MOST_KEYWORDS, also: Sequence[str] = ()
) -> list[str]:
    own = terms.keywords(" ".join([*attributes.named_in(text), text]))
    keywords = list(dict.fromkeys([*own, *also]))[:most]
    return [terms.owned(person_id, terms.any_of([keyword])) for keyword in keywords]


def related_query(
    person_id: int, text: str, limit: int, *, sources: Collection[int] = (), also: Sequence[str] = ()
) -> Query[list[Claim]]:
    """Claims, past ones too, that share rare words with a text or came from these messages, best first.

    They bring the claims about their values: "my dog" finds "dog: Bimo", and that finds what Bimo eats.
    A nickname brings the claims about its bearer.
    """
    keywords = keyword_queries(person_id, text, also=also)
    if not keywords and not sources:
        return known([])
    return Query(
        f"""
        WITH matched AS (
            SELECT id, sum(weight) AS score FROM (
                {KEYWORD_MATCHES}
                UNION ALL
                SELECT DISTINCT claim_id, 0.5 FROM statements WHERE message_id = ANY($3)
            ) evidence
            GROUP BY id ORDER BY score DESC LIMIT $4
        ), joined AS (
            SELECT next.id, score / 2 FROM matched JOIN claims claim USING (id), LATERAL (
                SELECT id FROM claims
                WHERE (person_id, subject_key) = ($1, claim.value_key) AND ending IS NULL
                UNION ALL
                SELECT id FROM claims
                WHERE (person_id, subject_key) = ($1, claim.subject_key) AND ending IS NULL
                    AND claim.attribute = '{entities.NICKNAME}' AND claim.subject_key ^@ '@'
                UNION ALL  -- a past value never comes without the present one
                SELECT id FROM claims
                WHERE (person_id, subject_key, attribute) = ($1, claim.subject_key, claim.attribute)
                    AND ending IS NULL AND claim.ending = 'replaced'
                LIMIT 10
            ) next
        ), scored AS MATERIALIZED (  -- or, with no statistics yet, it is worked out again for every claim
            SELECT id, sum(score) AS score FROM (TABLE matched UNION ALL TABLE joined) found GROUP BY id
        )
        SELECT {COLUMNS} FROM scored JOIN claims claim USING (id)
        WHERE person_id + 0 = $1::bigint AND (ending IS NULL OR ending NOT IN ('wrong', 'retired'))
        ORDER BY score * CASE WHEN ending IS NULL THEN 1 ELSE 0.7 END DESC, said_at DESC LIMIT $4
        """,
        person_id,
        keywords,
        sources,
        limit,
        read=rows_as(Claim),
    )


def core_query(
    person_id: int, limit: int, *, before: datetime | None = None, since: datetime | None = None
) -> Query[list[Claim]]:
    """The claims that matter whatever the subject: the name, close people, identity and so on."""
    return Query(
        f"""
        SELECT {COLUMNS} FROM generate_series(0, {LEAST_RANK}) wanted, LATERAL (
            SELECT *, row_number() OVER (ORDER BY said_at DESC, id) AS place FROM (
                SELECT * FROM claims WHERE person_id = $1 AND ending IS NULL AND rank = wanted
                    AND said_at < coalesce($3, 'infinity'::timestamptz)
                    AND said_at >= coalesce($4, '-infinity'::timestamptz)
                ORDER BY said_at DESC, id LIMIT $2
            ) latest
        ) claim
        ORDER BY rank = {LEAST_RANK}, rank > 0, place * rank, rank LIMIT $2
        """,
        person_id,
        limit,
        before,
        since,
        read=rows_as(Claim),
    )


def due_query(person_id: int, since: date, until: date) -> Query[list[Claim]]:
    """The plans that have their day between two others."""
    return Query(
        f"""
        SELECT {COLUMNS} FROM claims claim
        WHERE person_id = $1 AND expires_at IS NOT NULL AND coalesce(ending, 'passed') = 'passed'
            AND first_day <= $3 AND last_day >= $2 AND last_day - first_day < 14
        ORDER BY first_day DESC, id LIMIT 8
        """,
        person_id,
        since,
        until,
        read=rows_as(Claim),
    )


def interleave(related: Sequence[Claim], core: Sequence[Claim], limit: int) -> list[Claim]:
    """Take from the two lists by turns, so that neither crowds the other out."""
    mixed = itertools.chain.from_iterable(itertools.zip_longest(related, core))
    return list(dict.fromkeys(filter(None, mixed)))[:limit]


def outdated_query(person_id: int, message_ids: Collection[int]) -> Query[dict[int, list[Claim]]]:
    """For each of these messages, what it stated that no longer holds."""
    if not message_ids:
        return known({})
    return Query(
        f"""
        SELECT DISTINCT message_id, {COLUMNS} FROM statements JOIN claims claim ON claim.id = claim_id
        WHERE message_id = ANY($2)
            AND claim.person_id = $1 AND ending <> 'passed' AND NOT EXISTS (
                SELECT FROM claims again WHERE again.ending IS NULL AND again.value_key = claim.value_key
                    AND (again.person_id, again.subject_key, again.attribute)
                        = ($1, claim.subject_key, claim.attribute)
                    AND (again.value = claim.value OR NOT claim.value_key ^@ '@')  -- or the name was wrong
            )
        """,
        person_id,
        message_ids,
        read=lambda rows: grouped_by("message_id", rows),
    )
