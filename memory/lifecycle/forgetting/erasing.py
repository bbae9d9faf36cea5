"""Erasing messages, and everything that was derived from them or repeats them."""

from collections.abc import Collection
from datetime import timedelta

from memory import archive, people, state
from memory.archive import summaries, threads
from memory.claims import edits, rebuilding, statements
from memory.claims.timeline import Effect, Ending
from memory.context import trace_lines
from memory.database import leases
from memory.database.connection import Connection
from memory.database.tables import Registry
from memory.lifecycle.forgetting import learned, rows, tombstones
from memory.lifecycle.forgetting.planning import Plan, find
from memory.lifecycle.forgetting.selection import Selection
from memory.text import off_loop, one_line

_RULINGS: dict[Ending | None, Effect] = {
    "replaced": "outdates", "ended": "ends", "wrong": "denies", "retired": "retires",
}  # fmt: skip
_TELLING = 24  # characters of an erased text, by which a copy of it is known


async def _stop_work(db: Connection, person_id: int) -> None:
    """Stop learning, summaries and imports in flight, so that each commits before we look, or never."""
    await leases.revoke(db, person_id)
    await people.lock_row(db, person_id)
    await statements.lock(db, person_id)


async def forget(db: Connection, tables: Registry, person_id: int, selection: Selection) -> Plan:
    """Erase what is selected, with all that was derived from it. That includes what came since a preview."""
    await _stop_work(db, person_id)
    plan = await find(db, tables, person_id, selection)
    await trace_lines.erase(db, person_id, plan.messages.keys(), [each.at for each in plan.statements])
    await _forget_facts(db, person_id, plan, revived=selection.chosen.ids("again"))
    await _forget_lessons(db, person_id, plan)
    await tombstones.mark_texts(db, person_id, plan.threads.values())
    await threads.clear_summaries(db, person_id, plan.threads.keys())
    await summaries.drop_overviews(
        db, person_id, plan.threads.keys(), {key for each in plan.statements for key in each.version}
    )
    await _clear_echoes(db, person_id, plan.messages.keys())
    await tombstones.mark_messages(db, person_id, plan.messages.keys())
    await _cut_messages(db, person_id, plan)
    await erase_messages(db, person_id, plan.erased_ids)

    pieces = [piece for cut in plan.cuts.values() for piece in cut.pieces]
    pieces += [plan.messages[each].text for each in plan.erased_ids]
    starts = await off_loop(
        lambda: {start for each in pieces if len(start := one_line(each)[:_TELLING]) >= _TELLING // 2}, pieces
    )

    def repeats(text: str | None) -> bool:
        line = one_line(text or "")
        return any(each.are_in(line) for each in (*plan.words, *plan.values)) or any(map(line.count, starts))

    await rows.forget(db, tables, person_id, plan.rows, repeats)
    await db.execute(
        """
        WITH erased AS (
            DELETE FROM trace_lines WHERE person_id = $1 AND CASE section
                WHEN 'claims' THEN source_id = ANY($2) WHEN 'lessons' THEN source_id = ANY($3)
            END
        )
        UPDATE traces SET
            claim_ids = ARRAY(SELECT each FROM unnest(claim_ids) each WHERE each <> ALL($2)),
            lesson_ids = ARRAY(SELECT each FROM unnest(lesson_ids) each WHERE each <> ALL($3))
        WHERE person_id = $1 AND (claim_ids && $2 OR lesson_ids && $3)
        """,
        person_id,
        [each.id for each in plan.facts],
        plan.lessons,
    )
    return plan


async def _forget_facts(db: Connection, person_id: int, plan: Plan, revived: Collection[int]) -> None:
    await tombstones.mark_edits(db, person_id, [each.id for each in plan.statements])
    for claim in plan.endings:
        if claim.id not in revived and claim.valid_until:  # a ruling with no words takes the ending's place
            is_sudden = claim.valid_until == claim.said_at
            at = claim.valid_until + timedelta(microseconds=is_sudden)
            await edits.rule_on(db, person_id, claim, _RULINGS[claim.ending], at)
    # A model could not draw these again from what is left, so relearning must not try.
    left = [
        (each, plan.cuts[each.message_id].of_quote(each.quote))
        for each in plan.known.statements
        if each.message_id in plan.cuts and each not in plan.statements
    ]
    await db.executemany(
        "UPDATE statements SET (quote, is_kept) = ($3, true) WHERE (person_id, id) = ($1, $2)",
        [(person_id, each.id, quote) for each, quote in left],
    )
    await statements.withdraw(db, person_id, [each.id for each in plan.statements])
    await rebuilding.rebuild(db, person_id, [(each.subject_key, each.attribute) for each, _ in left])


async def _forget_lessons(db: Connection, person_id: int, plan: Plan) -> None:
    await db.execute(  # a rule that was taken back stays so
        """
        UPDATE lessons SET is_kept = true, dropped_at = greatest(dropped_at, (
            SELECT max(at) + interval '1 microsecond' FROM lesson_sources WHERE lesson_id = id
        ))
        WHERE person_id = $1 AND replaced_by = ANY($2)
        """,
        person_id,
        plan.lessons,
    )
    await db.executemany(
        "DELETE FROM lesson_sources WHERE (person_id, lesson_id, message_id) = ($1, $2, $3)",
        [(person_id, each.lesson_id, each.message_id) for each in plan.taught],
    )
    await db.execute("DELETE FROM lessons WHERE person_id = $1 AND id = ANY($2)", person_id, plan.lessons)
    await db.executemany(
        "UPDATE lesson_sources SET quote = $4 WHERE (person_id, lesson_id, message_id) = ($1, $2, $3)",
        [
            (person_id, each.lesson_id, each.message_id, plan.cuts[each.message_id].of_quote(each.quote))
            for each in plan.known.taught
            if each.message_id in plan.cuts
        ],
    )
    await db.execute(  # it retells the reply that was corrected
        """
        UPDATE lessons SET mistake = '' FROM lesson_sources
        WHERE lessons.person_id = $1 AND lesson_id = id AND mistake_id = ANY($2)
        """,
        person_id,
        plan.messages.keys(),
    )


async def _cut_messages(db: Connection, person_id: int, plan: Plan) -> None:
    """No part can be taken out of a photo or a recording, so those go."""
    for table in ("media", "earlier_texts"):
        query = f"DELETE FROM {table} WHERE person_id = $1 AND message_id = ANY($2)"
        await db.execute(query, person_id, plan.cuts.keys())
    for message_id, cut in plan.cuts.items():
        await archive.edit(db, person_id, plan.messages[message_id], cut.text, None)


async def retract(db: Connection, person_id: int, message_id: int, *, erase: bool) -> None:
    """Take back all that came of a message that its writer has edited or, with `erase`, deleted."""
    await _stop_work(db, person_id)
    await _remove_derived(db, person_id, [message_id])
    if erase:
        await tombstones.mark_messages(db, person_id, [message_id])
        await erase_messages(db, person_id, [message_id])


async def remove_messages(db: Connection, person_id: int, ids: Collection[int]) -> None:
    """Delete messages and leave no tombstones, so that they can be imported again."""
    await leases.revoke(db, person_id, "learn", "relearn", "consolidate")
    await people.lock_row(db, person_id)
    await _remove_derived(db, person_id, ids, is_import=True)
    await erase_messages(db, person_id, ids)


async def _remove_derived(
    db: Connection, person_id: int, ids: Collection[int], *, is_import: bool = False
) -> None:
    """As if these messages had never been written, so what they ended is true again."""
    related = await learned.statements_beside(db, person_id, ids)
    derived = {each for each in related if each.message_id in ids or each.accepted_id in ids}
    derived |= {each for each in learned.orphaned(related, derived) if each.effect != "names"}
    await trace_lines.erase(db, person_id, ids, [each.at for each in derived])
    await statements.withdraw(db, person_id, [each.id for each in derived])
    summarised = await db.fetch(
        """
        WITH deleted_sources AS (
            DELETE FROM lesson_sources WHERE person_id = $1 AND message_id = ANY($2)
        ), deleted_lessons AS (
            DELETE FROM lessons WHERE person_id = $1
                AND NOT EXISTS (SELECT FROM lesson_sources WHERE lesson_id = id AND message_id <> ALL($2))
        )
        SELECT id FROM threads WHERE person_id = $1 AND NOT ($3 AND summary IS NULL)
            AND id IN (SELECT thread_id FROM messages WHERE person_id = $1 AND id = ANY($2))
        """,
        person_id,
        ids,
        is_import,
    )
    await threads.clear_summaries(db, person_id, [row["id"] for row in summarised])
    await _clear_echoes(db, person_id, ids, with_quotes=not is_import)


async def _clear_echoes(
    db: Connection, person_id: int, ids: Collection[int], *, with_quotes: bool = True
) -> None:
    """Clear the topics and overviews that came of these messages' threads, and the quotes of them."""
    touched = await db.fetch(
        "SELECT DISTINCT thread_id FROM messages WHERE person_id = $1 AND id = ANY($2)", person_id, ids
    )
    await summaries.drop_overviews(db, person_id, [row[0] for row in touched])
    await db.execute(
        r"""
        WITH cleared AS (
            UPDATE readings SET topic = NULL FROM messages
            WHERE readings.person_id = $1 AND id = message_id
                AND thread_id IN (SELECT thread_id FROM messages WHERE person_id = $1 AND id = ANY($2))
        ), originals AS MATERIALIZED (
            SELECT at, regexp_replace(text, '\s+', ' ', 'g') AS line FROM messages
            WHERE $3 AND person_id = $1 AND id = ANY($2)
        )
        UPDATE messages reply SET quoted = NULL FROM originals
        WHERE person_id = $1 AND quoted IS NOT NULL AND reply.at >= originals.at
            AND strpos(line, rtrim(quoted, '…')) > 0
        """,
        person_id,
        ids,
        with_quotes,
    )


async def forget_everything(db: Connection, tables: Registry, person_id: int) -> None:
    """Erase a person's whole memory, and keep the person."""
    await _stop_work(db, person_id)
    await tombstones.mark_edits(db, person_id, None)
    await tombstones.mark_messages(db, person_id, None)
    await erase_messages(db, person_id, None)
    await rows.forget_everything(db, tables, person_id)


async def erase_messages(db: Connection, person_id: int, ids: Collection[int] | None) -> None:
    """Delete these messages, or else all, with the threads that are left empty, and rebuild the state.

    Other replies keep the rest of their record of what they were given.
    """
    which = "$2::bigint[] IS NULL" if ids is None else "id = ANY($2)"
    touched = await db.fetchval(
        f"""
        WITH erased AS (DELETE FROM messages WHERE person_id = $1 AND {which} RETURNING thread_id)
        SELECT ARRAY(SELECT DISTINCT thread_id FROM erased)
        """,
        person_id,
        ids,
    )
    await db.execute(
        """
        UPDATE traces SET
            recalled_ids = ARRAY(SELECT each FROM unnest(recalled_ids) each WHERE each <> ALL($2)),
            recent_ids = ARRAY(SELECT each FROM unnest(recent_ids) each WHERE each <> ALL($2))
        WHERE person_id = $1 AND (recalled_ids || recent_ids) && $2::bigint[]
        """,
        person_id,
        ids,
    )
    await trace_lines.erase_unused(db, person_id)
    await threads.trim(db, person_id, touched)
    await state.rebuild(db, person_id)
