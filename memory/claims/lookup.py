"""Looking facts and entities up by what their owner types: the start of a word, a role, or a translation."""

from collections.abc import Iterable
from dataclasses import dataclass

from memory.claims import attributes, roles
from memory.claims.queries import COLUMNS, Claim
from memory.claims.relevance import related_query
from memory.database.connection import Db
from memory.text import terms
from memory.text.languages import translations

_MOST_WORDS = 12


@dataclass(frozen=True)
class Wanted:
    """One word of a search."""

    word: str
    forms: frozenset[str]  # of it, and of what it stands for


def read(text: str) -> list[Wanted]:
    def meanings(word: str) -> list[str]:
        others = [roles.of(word) or word, attributes.canonical(word), *translations.of(word)]
        others += terms.forms(word)
        others += [narrower for each in others for narrower in roles.NARROWER.get(each, ())]
        others += ["employer"] if "job" in others else []
        return [word, *(each[0] for each in map(terms.content_words, others) if len(each) == 1)]

    return [
        Wanted(word, frozenset(terms.all_forms(meanings(word))))
        for word in terms.search_words(text)[:_MOST_WORDS]
    ]


def score(wanted: Iterable[Wanted], text: str) -> int:
    """0 unless a text has every word. It is the higher, the more of them it has whole."""
    words = [*terms.words(text), *roles.named_in(text)]
    forms = terms.all_forms(words)
    whole = 0
    for each in wanted:
        if not forms.isdisjoint(each.forms):
            whole += 1
        elif not any(word.startswith(each.word) for word in words):
            return 0
    return 1 + whole


async def search(
    db: Db, person_id: int, text: str, limit: int, *, only_past: bool = False, with_struck: bool = True
) -> list[Claim]:
    """Those with every word, and then those that a prompt would be given for them."""
    if not (wanted := read(text)):
        return []
    rows = await db.fetch(
        f"""
        WITH wanted AS MATERIALIZED (
            SELECT ' ' || word AS start, whole::tsquery, (quote_literal(word) || ':*')::tsquery AS prefix
            FROM unnest($2::text[], $3::text[]) typed (word, whole)
        )
        SELECT {COLUMNS} FROM claims claim
        WHERE person_id = $1 AND (ending IS NOT NULL OR NOT $5)
            AND ($7 OR coalesce(ending, '') NOT IN ('wrong', 'retired')) AND NOT EXISTS (
            SELECT FROM wanted WHERE NOT (
                terms @@ whole OR terms @@ prefix
                -- A stem can be shorter than what was typed of its word.
                OR strpos(lower(concat_ws(' ', '', subject, attribute, value)), start) > 0
            )
        )
        ORDER BY (SELECT count(*) FROM wanted WHERE terms @@ whole) DESC, ending IS NOT NULL,
            (attribute = ANY($6) OR lower(value) = ANY($6)) DESC, rank, said_at DESC, id
        LIMIT $4
        """,
        person_id,
        [each.word for each in wanted],
        [terms.any_of(each.forms) for each in wanted],
        limit,
        only_past,
        [*attributes.named_in(text), *(each.word for each in wanted)],
        with_struck,
    )
    found = [Claim(**row) for row in rows]
    related = await related_query(person_id, text, limit).run(db) if len(found) < limit else []
    return list(dict.fromkeys([*found, *(each for each in related if each.ending or not only_past)]))[:limit]
