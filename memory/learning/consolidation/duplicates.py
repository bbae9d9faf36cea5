"""Finding and merging claims and lessons that say one thing in different words.

Only those that changed since the last run are checked.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from asyncpg import Record

from memory import lessons
from memory.claims import attributes, entities, rebuilding
from memory.database.connection import Connection, Db
from memory.lessons import Lesson
from memory.models.embedder import Embedder, Vectors
from memory.text import lowered, terms
from memory.text.languages import cue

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


class _Similarity:
    """Compares phrases by their embeddings. `load` them first."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}

    async def load(self, phrases: Iterable[str]) -> None:
        if new := list(set(phrases) - self._vectors.keys()):
            self._vectors.update(zip(new, await self._embedder.embed(new), strict=True))

    def cosine(self, one: str, other: str) -> float:
        """The cosine of two phrases, or 0 if their numbers differ, which an embedder hardly notices."""
        if re.findall(r"\d+", one) != re.findall(r"\d+", other):
            return 0.0
        return float(self._vectors[one] @ self._vectors[other])

    def are_alike(self, one: str, other: str) -> bool:
        """Whether two phrases mean the same.

        They must share no word, or one must have all of the other's, since "left knee" and "right knee"
        also look alike to an embedder.
        """
        ours, theirs = set(terms.words(one)), set(terms.words(other))
        if ours.isdisjoint(theirs):
            return self.cosine(one, other) >= _SAME_IN_OTHER_WORDS
        return (ours <= theirs or theirs <= ours) and self.cosine(one, other) >= _SAME_WITH_MORE_WORDS


async def find(db: Db, embedder: Embedder, person_id: int) -> Duplicates:
    similarity = _Similarity(embedder)
    unchecked = await db.fetch(
        """
        SELECT id, subject_key, attribute, value, value_key,
            EXISTS (SELECT FROM statements WHERE claim_id = claims.id AND is_kept) AS is_kept
        FROM claims
        WHERE person_id = $1 AND ending IS NULL AND NOT is_tidy ORDER BY id DESC LIMIT $2
        """,
        person_id,
        _MOST_CLAIMS,
    )
    claims: dict[int, tuple[str, str]] = {}
    for claim in unchecked:
        peers = [] if claim["is_kept"] else await _peers(db, person_id, claim)
        if not peers:
            continue
        await similarity.load(each[column] for each in (claim, *peers) for column in ("attribute", "value"))
        targets = (_merge_target(claim, peer, similarity) for peer in peers if peer["id"] not in claims)
        if target := next(filter(None, targets), None):
            claims[claim["id"]] = target

    flags = await db.fetch("SELECT id, is_tidy, is_kept FROM lessons WHERE person_id = $1", person_id)
    seen_lessons = [row["id"] for row in flags if not row["is_tidy"]]
    kept = {row["id"] for row in flags if row["is_kept"]}
    known = await lessons.in_force(db, person_id) if seen_lessons else []
    await similarity.load(each.rule for each in known)
    return Duplicates(
        claims=claims,
        lessons=_duplicate_lessons(known, set(seen_lessons), kept, similarity),
        seen_claims=[claim["id"] for claim in unchecked],
        seen_lessons=seen_lessons,
    )


async def _peers(db: Db, person_id: int, claim: Record) -> list[Record]:
    """The claims about the same subject that this one could be a duplicate of."""
    return await db.fetch(
        """
        SELECT id, type, attribute, value, value_key FROM claims
        WHERE (person_id, subject_key) = ($1, $2) AND ending IS NULL AND id <> $3
            AND (value_key = $4 OR attribute = $5 OR rank = 2)
        ORDER BY value_key = $4 DESC, id DESC LIMIT $6
        """,
        person_id,
        claim["subject_key"],
        claim["id"],
        claim["value_key"],
        claim["attribute"],
        _MOST_PEERS,
    )


def _merge_target(claim: Record, peer: Record, similarity: _Similarity) -> tuple[str, str] | None:
    """The attribute and value key that a claim should take, if it duplicates `peer` in other words."""
    attribute, is_same_value = claim["attribute"], claim["value_key"] == peer["value_key"]
    if attribute == peer["attribute"]:  # "likes: kopi" and "likes: coffee"; but two names are two dogs
        is_entity = entities.is_key(claim["value_key"]) or entities.is_key(peer["value_key"])
        is_name = is_entity or attribute in (attributes.NOTE, attributes.SAID, entities.NICKNAME)
        is_same = not is_name and similarity.are_alike(claim["value"], peer["value"])
        return (attribute, peer["value_key"]) if is_same else None
    if attributes.is_known(attribute) or "(" in attribute or attribute.startswith(("other ", "second ")):
        return None
    closeness = similarity.cosine(attribute, peer["attribute"])
    if is_same_value and closeness >= _SAME_ATTRIBUTE_GIVEN_VALUE:
        return peer["attribute"], peer["value_key"]
    # Under a synonym, a new value would stand beside the old one that it contradicts.
    is_narrower = peer["attribute"] in attribute  # "surname" is not "name"
    if attributes.is_single_valued(peer["attribute"]) and closeness >= _SAME_ATTRIBUTE and not is_narrower:
        return peer["attribute"], claim["value_key"]
    return None


def _duplicate_lessons(
    known: list[Lesson], unchecked: set[int], kept: set[int], similarity: _Similarity
) -> dict[int, int]:
    """Map each duplicate lesson's id to that of the lesson that it should be merged into."""
    merges: dict[int, int] = {}
    survivors: list[Lesson] = []
    for lesson in sorted(known, key=lambda each: each.id not in kept):
        originals = (
            other.id
            for other in survivors
            if lesson.id not in kept
            and {lesson.id, other.id} & unchecked
            and lesson.is_instruction
            and other.is_instruction
            and _forbids(lesson) == _forbids(other)
            and similarity.are_alike(lesson.rule, other.rule)
        )
        if original := next(originals, None):
            merges[lesson.id] = original
        else:
            survivors.append(lesson)
    return merges


def _forbids(lesson: Lesson) -> bool:
    """An embedder hardly tells a rule from its opposite."""
    return bool(cue("negates").search(lowered(lesson.rule)))


async def fold(db: Connection, person_id: int, found: Duplicates) -> None:
    """Merge the duplicates, keeping every source. What the owner has edited meanwhile is left alone."""
    for claim_id, (attribute, value_key) in found.claims.items():
        moved = await db.fetch(
            """
            UPDATE statements SET attribute = $3, value_key = $4 FROM claims
            WHERE claims.id = claim_id AND claims.person_id = $1 AND claim_id = $2 AND NOT is_kept
            RETURNING claims.subject_key, claims.attribute, statements.id
            """,
            person_id,
            claim_id,
            attribute,
            value_key,
        )
        await rebuilding.rebuild(
            db, person_id, [(key, each) for key, old, _ in moved for each in (old, attribute)]
        )
        await db.execute(
            """
            UPDATE claims SET is_tidy = true
            WHERE person_id = $1 AND id IN (SELECT claim_id FROM statements WHERE id = ANY($2))
            """,
            person_id,
            [row["id"] for row in moved],
        )
    for lesson_id, original_id in found.lessons.items():
        await db.execute(
            """
            WITH gone AS (
                DELETE FROM lessons WHERE person_id = $1 AND id = $2 AND NOT is_kept
                    AND EXISTS (SELECT FROM lessons WHERE person_id = $1 AND id = $3)
                RETURNING id
            ), inherited AS (
                UPDATE lessons SET replaced_by = $3 WHERE person_id = $1 AND replaced_by IN (TABLE gone)
            )
            INSERT INTO lesson_sources (lesson_id, message_id, mistake_id, person_id, at, importance, quote)
            SELECT $3, message_id, mistake_id, person_id, at, importance, quote
            FROM lesson_sources WHERE person_id = $1 AND lesson_id IN (TABLE gone) ON CONFLICT DO NOTHING
            """,
            person_id,
            lesson_id,
            original_id,
        )
    for table, ids in (("claims", found.seen_claims), ("lessons", found.seen_lessons)):
        await db.execute(
            f"UPDATE {table} SET is_tidy = true WHERE person_id = $1 AND id = ANY($2)", person_id, ids
        )
