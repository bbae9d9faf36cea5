"""Listing every message that has some words, or is of some time, platform or speaker."""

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
    with_speakers: bool = False  # its speaker's name counts as one of those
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
    def has(word: str) -> str:
        as_speaker = [terms.speaker_label(word)] if wanted.with_speakers else []
        return f"({terms.any_of([*terms.forms(word), *as_speaker])})"

    queries = [" & ".join(map(has, words)) for words in map(terms.search_words, wanted.phrases) if words]
    if wanted.phrases and not queries:
        return Matches(messages=[], total=0)
    given: list[tuple[str, object]] = [
        ("owned_terms(person_id, terms) @@ {}::text::tsquery", terms.owned(person_id, " | ".join(queries)))
        if queries
        else ("person_id = {}", person_id),
        ("at >= {}", wanted.since),
        ("at < {}", wanted.before),
        ("lower(platform) = {} AND platform IS NOT NULL", wanted.platform),
        ("role = {}", wanted.role),
        ("speaker = {}", wanted.speaker),
    ]
    # Only the conditions that are used go in, so that each search gets a plan of its own.
    where, arguments = (
        [],
        list[object]([limit, offset, person_id, [*wanted.without, *wanted.also], wanted.also]),
    )
    for condition, value in given:
        if value:
            arguments.append(value)
            where.append(condition.format(f"${len(arguments)}"))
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


async def platforms(db: Db, person_id: int) -> list[str]:
    """In lower case. It steps from each to the next in their index."""
    following = "SELECT min(lower(platform)) FROM messages WHERE person_id = $1 AND platform IS NOT NULL"
    rows = await db.fetch(
        f"""
        WITH RECURSIVE found (name) AS (
            {following}
            UNION ALL SELECT ({following} AND lower(platform) > name) FROM found WHERE name IS NOT NULL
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
