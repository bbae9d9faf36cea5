"""The versions of a fact: what it was before each correction, and what it became."""

import itertools

from memory.claims.timeline import Fact
from memory.database.connection import Db

Version = tuple[str, str, str]
"""A subject's key, an attribute and a value's key."""


async def of(db: Db, person_id: int, fact: Fact) -> set[Version]:
    """A correction denies one version and states the next in the same moment."""
    linked = await db.fetch(
        """
        SELECT old.subject_key, old.attribute, old.value_key, new.subject_key, new.attribute, new.value_key
        FROM statements old JOIN statements new USING (person_id, at)
        WHERE (person_id, old.effect, new.effect) = ($1, 'denies', 'holds') AND (
            num_nulls(old.message_id, new.message_id) = 2
            OR old.subject_key = new.subject_key
                AND (old.attribute = new.attribute OR old.value_key = new.value_key)
        )
        UNION  -- and a claim may have been stated in several ways
        SELECT claims.subject_key, claims.attribute, claims.value_key, said.subject_key, said.attribute,
            said.value_key
        FROM claims JOIN statements said ON claim_id = claims.id
        WHERE claims.person_id = $1 AND claims.value_key <> said.value_key
        """,
        person_id,
    )
    pairs = [{tuple(row)[:3], tuple(row)[3:]} for row in linked]
    found = {(fact.subject_key, fact.attribute, fact.value_key)}
    while more := set(itertools.chain(*(pair for pair in pairs if pair & found))) - found:
        found |= more
    return found
