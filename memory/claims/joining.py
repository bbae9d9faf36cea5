"""Moving statements from one entity to another."""

from collections.abc import Collection, Sequence

from memory.claims import entities, rebuilding
from memory.database.connection import Connection


async def move(
    db: Connection, person_id: int, old: str, new: str, claim_ids: Sequence[int] | None = None
) -> None:
    """Put one key in place of another: in all that was said of these claims' values, or else everywhere.

    The claims keep their ids.
    """
    before = await rebuilding.topics_of(db, person_id, [old])
    await db.execute(
        """
        WITH moved AS (
            UPDATE statements SET
                subject_key = CASE WHEN subject_key = $2 THEN $3 ELSE subject_key END,
                value_key = CASE WHEN value_key = $2 THEN $3 ELSE value_key END
            WHERE person_id = $1 AND $2 IN (subject_key, value_key) AND (
                $4::bigint[] IS NULL OR (subject_key, attribute, value_key) IN (
                    SELECT subject_key, attribute, value_key FROM statements WHERE claim_id = ANY($4)
                )
            )
            RETURNING claim_id, subject_key
        )
        UPDATE claims SET subject_key = moved.subject_key FROM moved WHERE id = claim_id
        """,
        person_id,
        old,
        new,
        claim_ids,
    )
    after = await rebuilding.topics_of(db, person_id, [new])
    await rebuilding.rebuild(db, person_id, [*before, *after], mentioned=[old])


async def join_newcomers(db: Connection, person_id: int, residents: Collection[str]) -> None:
    """After two memories have become one, make one entity of each that both of them knew.

    `residents` are the keys that this memory had before.
    """
    everyone = await entities.everyone(db, person_id)
    unmatched = [each for each in everyone if each.key in residents]
    for newcomer in (each for each in everyone if each.key not in residents):
        same = entities.meant(unmatched, newcomer.name, newcomer.relation)
        if same and same.is_called(newcomer.name):
            unmatched.remove(same)
            await move(db, person_id, newcomer.key, same.key)
