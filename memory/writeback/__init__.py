"""Write-back: one model call turns finished exchanges into claims, lessons and state."""

import logging
from collections.abc import Collection, Sequence
from datetime import timedelta

from memory import archive, claims, leases, lessons, prompts, state
from memory.archive import Message
from memory.database.connection import Connection, Db, Pool
from memory.leases import Lease
from memory.models.chat import ChatModel, ChatTurn, ModelFailed
from memory.text import clip, count_tokens
from memory.writeback import evidence, proposal
from memory.writeback.proposal import Proposal

log = logging.getLogger(__name__)

_BATCH_MESSAGES = 6
_BATCH_TOKENS = 1200
_REPLY_TOKENS = 80  # of the reply before a message: enough to make sense of a correction
_FIRST_RETRY = timedelta(seconds=30)
_LONGEST_RETRY = timedelta(days=1)


async def owe(db: Db, person_id: int, message_ids: Collection[int]) -> None:
    """Mark messages to be learned from. Only the user's own words ever are."""
    await db.execute(
        """
        INSERT INTO unlearned SELECT id, person_id FROM messages
        WHERE person_id = $1 AND id = ANY($2) AND role = 'user' AND origin <> 'forwarded'
        ON CONFLICT DO NOTHING
        """,
        person_id,
        message_ids,
    )


async def people_due(db: Db) -> list[int]:
    return [
        row[0] for row in await db.fetch("SELECT DISTINCT person_id FROM unlearned WHERE due_at <= now()")
    ]


async def catch_up(pool: Pool, model: ChatModel, person_id: int) -> None:
    """Learn from all that is due. A failure is put off until later, and changes nothing."""
    async with leases.hold(pool, person_id, "learn") as lease:
        while lease and (said := await _next_batch(pool, person_id)):
            try:
                await _learn(lease, model, said)
            except (ModelFailed, proposal.Garbled) as error:
                log.warning("Learning is put off. %s", str(error) or f"{model.name} did not answer in JSON.")
                await _put_off(pool, person_id, said)
                return


async def _next_batch(db: Db, person_id: int) -> list[Message]:
    rows = await db.fetch(
        """
        SELECT message_id, failures FROM unlearned WHERE person_id = $1 AND due_at <= now()
        ORDER BY message_id LIMIT $2
        """,
        person_id,
        _BATCH_MESSAGES,
    )
    if rows and rows[0]["failures"]:
        rows = rows[:1]  # alone, so that a message which the model chokes on holds no others back
    batch: list[Message] = []
    room = _BATCH_TOKENS
    for message in await archive.fetch(db, person_id, [row["message_id"] for row in rows]):
        room -= count_tokens(message.text) + _REPLY_TOKENS
        if batch and (room < 0 or message.thread_id != batch[0].thread_id):
            break
        batch.append(message)
    return batch


async def _learn(lease: Lease, model: ChatModel, said: Sequence[Message]) -> None:
    ids = [message.id for message in said]
    before = await archive.neighbours(lease.pool, lease.person_id, ids, "before")
    prompted_by = {id_: message for id_, message in before.items() if message.role == "assistant"}
    proposed = proposal.parse(await model.extract(_request(said, prompted_by), proposal.SCHEMA))
    async with lease.transaction() as db:
        await _apply(db, lease.person_id, proposed, said, prompted_by)
        await db.execute(
            "DELETE FROM unlearned WHERE person_id = $1 AND message_id = ANY($2)", lease.person_id, ids
        )


def _request(said: Sequence[Message], prompted_by: dict[int, Message]) -> list[ChatTurn]:
    lines = []
    for message in said:
        if reply := prompted_by.get(message.id):
            lines.append(f"ASSISTANT: {prompts.quoted(clip(reply.text, _REPLY_TOKENS))}")
        lines.append(f"USER: {prompts.quoted(clip(message.text, _BATCH_TOKENS))}")
    turns = [ChatTurn(role="system", text=prompts.text("writeback"))]
    for example in prompts.table("writeback_examples")["examples"]:
        turns.append(ChatTurn(role="user", text=example["conversation"]))
        turns.append(ChatTurn(role="assistant", text=example["answer"]))
    return [*turns, ChatTurn(role="user", text="\n".join(lines))]


async def _apply(
    db: Connection,
    person_id: int,
    proposed: Proposal,
    said: Sequence[Message],
    prompted_by: dict[int, Message],
) -> None:
    for proposed_fact in proposed.facts:
        quote = evidence.locate(proposed_fact.quote, said)
        if quote and (fact := evidence.fact(proposed_fact, quote)):
            await claims.record(db, person_id, fact, message_id=quote.message.id, at=quote.message.at)

    for proposed_lesson in proposed.lessons:
        quote = evidence.locate(proposed_lesson.quote, said)
        if quote and (correction := evidence.correction(proposed_lesson, quote)):
            mistake = prompted_by.get(quote.message.id)
            await lessons.record(
                db,
                person_id,
                correction,
                message_id=quote.message.id,
                mistake_id=mistake.id if mistake else None,
                at=quote.message.at,
            )

    on_topic = any(evidence.mentions(message.text, proposed.topic) for message in said)
    reading = state.Reading(
        message_id=said[-1].id,
        at=said[-1].at,
        feelings=proposed.feelings,
        topic=proposed.topic if on_topic else None,
        casual=proposed.casual,
    )
    await state.record(db, person_id, reading)


async def _put_off(db: Db, person_id: int, said: Sequence[Message]) -> None:
    await db.execute(
        """
        UPDATE unlearned
        SET failures = failures + 1, due_at = now() + least($3::interval * 2 ^ least(failures, 20), $4)
        WHERE person_id = $1 AND message_id = ANY($2)
        """,
        person_id,
        [message.id for message in said],
        _FIRST_RETRY,
        _LONGEST_RETRY,
    )
