"""Listing every message that has some words, or is of some time, platform or speaker."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.archive.messages import Message, Role, fetch
from memory.database.connection import Db
from memory.text import terms

_MOST_SPEAKERS = 200


@dataclass(frozen=True, kw_only=True)
class Filter:
    phrases: Sequence[str] = ()  # a message has all the search words of any one of these, in some form
    with_speakers: bool = False  # the name of another person who said it counts among its words
    since: datetime | None = None
    before: datetime | None = None
    platform: str = ""  # in lower case
    role: Role | None = None
    speaker: str = ""
    also: Sequence[int] = ()  # messages to list whatever they have
    without: Sequence[int] = ()

    def allows(self, message: Message) -> bool:
        """Whether it is of the right time, platform and speaker."""
        return (
            (not self.since or message.at >= self.since)
            and (not self.before or message.at < self.before)
            and self.platform in ("", (message.platform or "").lower())
            and self.role in (None, message.role)
            and self.speaker in ("", message.speaker)
        )


@dataclass(frozen=True, kw_only=True)
class Matches:
    messages: list[Message]  # the newest first
    total: int


async def matching(db: Db, person_id: int, wanted: Filter, limit: int, offset: int = 0) -> Matches:
    phrases = [words for words in map(terms.search_words, wanted.phrases) if words]
    if wanted.phrases and not phrases:
        return Matches(messages=[], total=0)
    arguments: list[object] = [limit, offset, person_id, [*wanted.without, *wanted.also], wanted.also]

    def given(value: object) -> str:
        arguments.append(value)
        return f"${len(arguments)}"

    def has(words: Sequence[str]) -> str:
        if not words:
            return "person_id = $3"
        query = terms.owned(person_id, terms.all_in_any_form(words))
        return f"owned_terms(person_id, terms) @@ {given(query)}::text::tsquery"

    names = await _distinct(db, person_id, "speaker", "role = 'other'") if wanted.with_speakers else []
    ways = [has(words) for words in phrases or [[]]] + [
        f"{has(rest)} AND role = 'other' AND speaker = ANY({given(named)})"
        for words in phrases
        for rest, named in _beside_names(words, names).items()
    ]
    narrowings = [
        ("at >= {}", wanted.since),
        ("at < {}", wanted.before),
        ("lower(platform) = {} AND platform IS NOT NULL", wanted.platform),
        ("role = {}", wanted.role),
        ("speaker = {}", wanted.speaker),
    ]
    # Only the conditions that are used go in, so that each search gets a plan of its own.
    where = [f"({' OR '.join(ways)})", *(sql.format(given(value)) for sql, value in narrowings if value)]
    [[ids, total]] = await db.fetch(
        f"""
        WITH found AS MATERIALIZED (
            SELECT id, at FROM messages WHERE {" AND ".join(where)} AND id <> ALL($4)
            UNION ALL SELECT id, at FROM messages WHERE id = ANY($5) AND person_id + 0 = $3::bigint
        )
        SELECT ARRAY(SELECT id FROM found ORDER BY at DESC, id DESC LIMIT $1 OFFSET $2), count(*) FROM found
        """,
        *arguments,
    )
    return Matches(messages=(await fetch(db, person_id, ids))[::-1], total=total)


def _beside_names(words: Sequence[str], names: Sequence[str]) -> dict[tuple[str, ...], list[str]]:
    """The names that have some of these words, by the words that they lack."""
    found = defaultdict(list)
    for name in names:
        own = terms.all_forms(terms.words(name))
        if len(rest := tuple(word for word in words if own.isdisjoint(terms.forms(word)))) < len(words):
            found[rest].append(name)
    return found


async def platforms(db: Db, person_id: int) -> list[str]:
    """In lower case."""
    return await _distinct(db, person_id, "lower(platform)", "platform IS NOT NULL")


async def _distinct(db: Db, person_id: int, column: str, condition: str) -> list[str]:
    """A column's values. It steps from each to the next, in the index that has this condition."""
    following = f"SELECT min({column}) FROM messages WHERE person_id = $1 AND {condition}"
    rows = await db.fetch(
        f"""
        WITH RECURSIVE found (name) AS (
            {following}
            UNION ALL SELECT ({following} AND {column} > name) FROM found WHERE name IS NOT NULL
        )
        SELECT name FROM found WHERE name <> ''
        """,
        person_id,
    )
    return [row[0] for row in rows]


async def speakers(db: Db, person_id: int) -> list[str]:
    """The other people in imported chats who said the most, by name."""
    rows = await db.fetch(
        """
        SELECT speaker FROM messages WHERE person_id = $1 AND role = 'other' AND speaker IS NOT NULL
        GROUP BY 1 ORDER BY count(*) DESC LIMIT $2
        """,
        person_id,
        _MOST_SPEAKERS,
    )
    return sorted((row[0] for row in rows), key=terms.fold)
