"""Writing a proposal into claims and lessons, an item at a time."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from zoneinfo import ZoneInfo

from memory import lessons
from memory.claims import attributes, statements
from memory.database.connection import Connection
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.facts import FactWriter
from memory.learning.writeback.known import Known
from memory.learning.writeback.naming import Naming
from memory.learning.writeback.outcomes import Outcome, Rejected
from memory.learning.writeback.proposal import Proposal
from memory.learning.writeback.teaching import LessonWriter

MOST_ENDINGS = 8  # of what was known before a batch: enough for a break-up, and little for a model gone wrong


async def _unlearn(db: Connection, person_id: int, message_ids: Sequence[int]) -> None:
    """Take back what a model drew from these messages. What the owner ruled on stays."""
    drawn = await db.fetch(
        "SELECT id FROM statements WHERE person_id = $1 AND message_id = ANY($2) AND NOT is_kept",
        person_id,
        message_ids,
    )
    await statements.withdraw(db, person_id, [row["id"] for row in drawn])
    await lessons.remove_sources(db, person_id, message_ids)


async def apply(
    db: Connection,
    person_id: int,
    proposed: Proposal,
    exchanges: list[Exchange],
    known: Known,
    zone: ZoneInfo,
    *,
    is_live: bool,
) -> Counter[Outcome]:
    """Store each item whole or not at all, and count what became of them.

    Unless the batch `is_live`, this replaces whatever was drawn from it before.
    """
    written = "\n".join(each.text for each in exchanges)
    names = Naming(db=db, person_id=person_id, known=known, proposal=proposed, written=written)
    facts = FactWriter(db=db, person_id=person_id, exchanges=exchanges, known=known, names=names, zone=zone)
    rules = LessonWriter(
        db=db,
        person_id=person_id,
        exchanges=exchanges,
        known=known,
        all_proposed=proposed.lessons,
        is_live=is_live,
    )
    renamed = [each for each in proposed.entities if each.quote and each.id in known.marks.values()]
    items: list[Callable[[], Awaitable[None]]] = [
        *(partial(facts.rename, each) for each in renamed),
        *(partial(facts.write, each) for each in proposed.facts),
        *(partial(rules.write, each) for each in proposed.lessons),
        *(partial(rules.name_companion, each) for each in proposed.your_name),
    ]
    counts = Counter[Outcome]()
    endings = partial(_count_endings, db, person_id, exchanges)
    most = MOST_ENDINGS + await endings() if items else 0
    if not is_live:  # after the count, so that what it had ended before can be ended again
        await _unlearn(db, person_id, [message.id for each in exchanges for message in each.said])
    for write in items:
        try:
            async with db.transaction():
                await write()
                if await endings() > most:
                    raise Rejected("endings")
            counts["kept"] += 1
        except Rejected as rejected:
            counts[rejected.reason] += 1
    return counts


async def _count_endings(db: Connection, person_id: int, exchanges: Sequence[Exchange]) -> int:
    """How many facts, names and lessons from other messages these ones have ended, in whatever way."""
    count: int = await db.fetchval(
        """
        WITH topics AS (
            SELECT subject_key, unnest(CASE WHEN attribute = ANY($4) THEN $4 ELSE ARRAY[attribute] END)
            FROM statements WHERE message_id = ANY($2)
        ), ended AS (
            SELECT FROM claims
            WHERE person_id = $1 AND (subject_key, attribute) IN (TABLE topics) AND valid_until = ANY($3)
                AND EXISTS (SELECT FROM statements WHERE claim_id = claims.id AND message_id <> ALL($2))
        ), renamed AS (
            SELECT FROM statements WHERE message_id = ANY($2) AND effect = 'names'
        ), reversed AS (
            SELECT FROM lessons WHERE person_id = $1
                AND replaced_by IN (SELECT lesson_id FROM lesson_sources WHERE message_id = ANY($2))
        )
        SELECT count(*) FROM (TABLE ended UNION ALL TABLE renamed UNION ALL TABLE reversed) endings
        """,
        person_id,
        [message.id for each in exchanges for message in each.said],
        [message.at for each in exchanges for message in each.said],
        attributes.LIKINGS,
    )
    return count
