"""Claims and lessons that say one thing in different words. Only those that changed are looked at."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from asyncpg import Record

from memory import lessons
from memory.claims import attributes, entities, statements
from memory.database.connection import Connection, Db
from memory.lessons import Lesson
from memory.models.embedder import Embedder, Vectors
from memory.text import terms

# Cosines between the embeddings of two short phrases. They are high, since a wrong fold loses a fact.
_SAME_ATTRIBUTE_GIVEN_VALUE = 0.6
_SAME_ATTRIBUTE = 0.88
_SAME_IN_OTHER_WORDS = 0.94
_SAME_WITH_MORE_WORDS = 0.9

_MOST_CLAIMS = 500  # in a night
_MOST_PEERS = 300


@dataclass(frozen=True, kw_only=True)
class Duplicates:
    claims: dict[int, tuple[str, str]]  # the attribute and the value's key that each should take
    lessons: dict[int, int]  # the lesson that each should join
    seen_claims: list[int]
    seen_lessons: list[int]


class _Meanings:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}

    async def load(self, phrases: Iterable[str]) -> None:
        if new := list(set(phrases) - self._vectors.keys()):
            self._vectors.update(zip(new, await self._embedder.embed(new), strict=True))

    def cosine(self, one: str, other: str) -> float:
        """Numbers look alike to an embedder, and are not."""
        if re.findall(r"\d+", one) != re.findall(r"\d+", other):
            return 0.0
        return float(self._vectors[one] @ self._vectors[other])

    def are_alike(self, one: str, other: str) -> bool:
        """Two phrases that differ in one word, as "left knee" and "right knee" do, also look alike."""
        ours, theirs = set(terms.words(one)), set(terms.words(other))
        if ours.isdisjoint(theirs):
            return self.cosine(one, other) >= _SAME_IN_OTHER_WORDS
        return (ours <= theirs or theirs <= ours) and self.cosine(one, other) >= _SAME_WITH_MORE_WORDS


async def find(db: Db, embedder: Embedder, person_id: int) -> Duplicates:
    meanings = _Meanings(embedder)
    untidy = await db.fetch(
        """
        SELECT *, EXISTS (SELECT FROM statements WHERE claim_id = claims.id AND is_kept) AS is_kept
        FROM claims
        WHERE person_id = $1 AND ending IS NULL AND NOT is_tidy ORDER BY id DESC LIMIT $2
        """,
        person_id,
        _MOST_CLAIMS,
    )
    claims: dict[int, tuple[str, str]] = {}
    for claim in untidy:
        peers = [] if claim["is_kept"] else await _peers(db, person_id, claim)
        await meanings.load(
            each[column] for each in (claim, *peers) for column in ("attribute", "value") if peers
        )
        homes = (_home(claim, peer, meanings) for peer in peers if peer["id"] not in claims)
        if home := next(filter(None, homes), None):
            claims[claim["id"]] = home

    flags = await db.fetch("SELECT id, is_tidy, is_kept FROM lessons WHERE person_id = $1", person_id)
    seen_lessons = [row["id"] for row in flags if not row["is_tidy"]]
    kept = {row["id"] for row in flags if row["is_kept"]}
    known = await lessons.in_force(db, person_id) if seen_lessons else []
    await meanings.load(each.rule for each in known)
    return Duplicates(
        claims=claims,
        lessons=_repeated(known, set(seen_lessons), kept, meanings),
        seen_claims=[claim["id"] for claim in untidy],
        seen_lessons=seen_lessons,
    )


async def _peers(db: Db, person_id: int, claim: Record) -> list[Record]:
    return await db.fetch(
        """
        SELECT id, type, attribute, value, value_key FROM claims
        WHERE (person_id, subject_key) = ($1, $2) AND ending IS NULL AND id <> $3
            AND (value_key = $4 OR attribute = $5 OR rank = 2)
        ORDER BY value_key = $4 DESC, id DESC LIMIT $6
        """,
        *(person_id, claim["subject_key"], claim["id"], claim["value_key"], claim["attribute"], _MOST_PEERS),
    )


def _home(claim: Record, peer: Record, meanings: _Meanings) -> tuple[str, str] | None:
    """Where a claim belongs, if this other one shows that it is filed under other words."""
    attribute, is_same_value = claim["attribute"], claim["value_key"] == peer["value_key"]
    if attribute == peer["attribute"]:  # "likes: kopi" and "likes: coffee"; but two names are two dogs
        is_name = entities.is_role(attribute) or attribute in (attributes.NOTE, attributes.SAID)
        is_same = not is_name and meanings.are_alike(claim["value"], peer["value"])
        return (attribute, peer["value_key"]) if is_same else None
    if attributes.is_known(attribute) or "(" in attribute or attribute.startswith("other "):
        return None
    closeness = meanings.cosine(attribute, peer["attribute"])
    if is_same_value and closeness >= _SAME_ATTRIBUTE_GIVEN_VALUE:
        return peer["attribute"], peer["value_key"]
    # Under a synonym, a new value would stand beside the old one that it contradicts.
    is_narrower = peer["attribute"] in attribute  # "surname" is not "name"
    if attributes.is_single_valued(peer["attribute"]) and closeness >= _SAME_ATTRIBUTE and not is_narrower:
        return peer["attribute"], claim["value_key"]
    return None


def _repeated(known: list[Lesson], untidy: set[int], kept: set[int], meanings: _Meanings) -> dict[int, int]:
    joins: dict[int, int] = {}
    standing: list[Lesson] = []
    for lesson in sorted(known, key=lambda each: each.id not in kept):
        twins = (
            other.id
            for other in standing
            if lesson.id not in kept
            and {lesson.id, other.id} & untidy
            and (lesson.forbids, lesson.is_instruction, other.is_instruction) == (other.forbids, True, True)
            and meanings.are_alike(lesson.rule, other.rule)
        )
        if twin := next(twins, None):
            joins[lesson.id] = twin
        else:
            standing.append(lesson)
    return joins


async def fold(db: Connection, person_id: int, found: Duplicates) -> None:
    """Every source is kept. What the owner has ruled on meanwhile is left alone."""
    for claim_id, (attribute, value_key) in found.claims.items():
        moved = await db.fetch(
            """
            UPDATE statements SET attribute = $3, value_key = $4 FROM claims
            WHERE claims.id = claim_id AND claims.person_id = $1 AND claim_id = $2 AND NOT is_kept
            RETURNING claims.subject_key, claims.attribute, statements.id
            """,
            *(person_id, claim_id, attribute, value_key),
        )
        await statements.recompute(
            db, person_id, [(key, each) for key, old, _ in moved for each in (old, attribute)]
        )
        await db.execute(
            """
            UPDATE claims SET is_tidy = true
            WHERE id IN (SELECT claim_id FROM statements WHERE id = ANY($1))
            """,
            [row["id"] for row in moved],
        )
    for lesson_id, twin_id in found.lessons.items():
        await db.execute(
            """
            WITH gone AS (
                DELETE FROM lessons WHERE person_id = $1 AND id = $2 AND NOT is_kept
                    AND EXISTS (SELECT FROM lessons WHERE id = $3)
                RETURNING id
            ), inherited AS (
                UPDATE lessons SET replaced_by = $3 WHERE replaced_by IN (TABLE gone)
            )
            INSERT INTO lesson_sources
            SELECT $3, message_id, mistake_id, person_id, at, importance, quote
            FROM lesson_sources WHERE lesson_id IN (TABLE gone) ON CONFLICT DO NOTHING
            """,
            *(person_id, lesson_id, twin_id),
        )
    for table, ids in (("claims", found.seen_claims), ("lessons", found.seen_lessons)):
        await db.execute(
            f"UPDATE {table} SET is_tidy = true WHERE person_id = $1 AND id = ANY($2)", person_id, ids
        )
