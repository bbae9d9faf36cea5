"""All that has been learned of a person, as far as a plan to forget needs it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from memory import claims
from memory.claims import Claim
from memory.claims.timeline import Effect
from memory.database.connection import Db

_STATEMENTS = """
    SELECT id, claim_id, message_id, accepted_id, at, effect, subject, subject_key, attribute, value,
        value_key, quote,
        ARRAY(SELECT name FROM entities WHERE person_id = $1 AND key IN (subject_key, value_key)) AS names
    FROM statements WHERE person_id = $1
"""


@dataclass(frozen=True, kw_only=True, eq=False)
class Stated:
    id: int
    claim_id: int | None
    message_id: int | None
    accepted_id: int | None
    at: datetime
    effect: Effect
    subject: str
    subject_key: str
    attribute: str
    value: str
    value_key: str
    quote: str
    names: list[str]  # that its entities have now

    @property
    def version(self) -> tuple[str, str, str]:
        return self.subject_key, self.attribute, self.value_key

    @property
    def says(self) -> str:
        return " ".join(
            [*self.names, "" if self.subject == "user" else self.subject, self.attribute, self.value]
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Taught:
    """One source of a lesson."""

    lesson_id: int
    message_id: int
    rule: str
    is_instruction: bool
    quote: str


@dataclass(frozen=True, kw_only=True)
class Learned:
    claims: dict[int, Claim]
    statements: list[Stated]
    taught: list[Taught]


async def load(db: Db, person_id: int) -> Learned:
    statements = await db.fetch(_STATEMENTS, person_id)
    taught = await db.fetch(
        """
        SELECT lesson_id, message_id, rule, is_instruction, quote
        FROM lessons JOIN lesson_sources ON lesson_id = id
        WHERE lessons.person_id = $1
        """,
        person_id,
    )
    return Learned(
        claims={each.id: each for each in await claims.everything(db, person_id)},
        statements=[Stated(**row) for row in statements],
        taught=[Taught(**row) for row in taught],
    )


async def statements_beside(db: Db, person_id: int, message_ids: Collection[int]) -> list[Stated]:
    """Those on the same subjects and attributes as any that came of these messages."""
    rows = await db.fetch(
        f"""
        {_STATEMENTS} AND (subject_key, attribute) IN (
            SELECT subject_key, attribute FROM statements WHERE message_id = ANY($2) OR accepted_id = ANY($2)
        )
        """,
        person_id,
        message_ids,
    )
    return [Stated(**row) for row in rows]


def orphaned(statements: list[Stated], erased: set[Stated]) -> set[Stated]:
    """The endings, rulings and names of what no statement would hold any more. They repeat it."""
    left = [each for each in statements if each not in erased]
    gone = {each.version for each in erased if each.claim_id} - {
        each.version for each in left if each.claim_id
    }
    endings = {each for each in left if each.effect != "names" and each.version in gone}
    mentioned = {
        key for each in left if each.effect != "names" and each not in endings for key in each.version[::2]
    }
    return endings | {each for each in left if each.effect == "names" and each.subject_key not in mentioned}
