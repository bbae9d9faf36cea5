"""The versions of a fact: what it was before each correction, and what it became."""

import itertools

from memory.claims.timeline import Fact
from memory.database.connection import Db

Version = tuple[str, str]
"""An attribute and a value's key, of one subject."""


async def of(db: Db, person_id: int, fact: Fact) -> set[Version]:
    """A correction denies one version and states the next in the same moment."""
    corrections = await db.fetch(
        """
        SELECT old.attribute, old.value_key, new.attribute, new.value_key
        FROM statements old JOIN statements new USING (person_id, subject_key, at)
        WHERE (person_id, subject_key, old.effect, new.effect) = ($1, $2, 'denies', 'holds')
            AND (old.attribute = new.attribute OR old.value_key = new.value_key)
        UNION  -- and a claim may have been stated in several ways
        SELECT claims.attribute, claims.value_key, said.attribute, said.value_key
        FROM claims JOIN statements said ON claim_id = claims.id
        WHERE (claims.person_id, claims.subject_key) = ($1, $2) AND claims.value_key <> said.value_key
        """,
        person_id,
        fact.subject_key,
    )
    pairs = [{(row[0], row[1]), (row[2], row[3])} for row in corrections]
    found = {(fact.attribute, fact.value_key)}
    while linked := set(itertools.chain(*(pair for pair in pairs if pair & found))) - found:
        found |= linked
    return found
