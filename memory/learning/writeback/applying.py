"""Writing what the evidence bears out into claims, lessons and state."""

import dataclasses
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from memory import lessons, state
from memory.claims import attributes, entities, statements
from memory.claims.statements import Source
from memory.database.connection import Connection
from memory.learning.writeback import corrections, effects, facts
from memory.learning.writeback.exchanges import Exchange, takes_back
from memory.learning.writeback.facts import Finding
from memory.learning.writeback.proposal import Proposal
from memory.lessons import Lesson
from memory.state.channels import Feeling
from memory.text import lowered, sensitive, terms
from memory.text.languages import cue

_LONGEST_TOPIC = 40
_RESTATES = 0.9


async def unlearn(db: Connection, person_id: int, message_ids: Sequence[int]) -> None:
    """Take back what a model drew from these messages. What the owner ruled on stays."""
    drawn = await db.fetch(
        "SELECT id FROM statements WHERE person_id = $1 AND message_id = ANY($2) AND NOT is_kept",
        person_id,
        message_ids,
    )
    await statements.withdraw(db, person_id, [row["id"] for row in drawn])
    await lessons.remove_sources(db, person_id, message_ids)


async def take_back_jokes(db: Connection, person_id: int, exchanges: Sequence[Exchange]) -> None:
    """ "Just kidding" may come after the joke has been learned."""
    for said in (each.said for each in exchanges if takes_back(each.said.text)):
        joke = await db.fetchval(
            """
            SELECT id FROM messages
            WHERE person_id + 0 = $1::bigint AND thread_id = $2 AND role = 'user' AND (at, id) < ($3, $4)
            ORDER BY at DESC, id DESC LIMIT 1
            """,
            person_id,
            said.thread_id,
            said.at,
            said.id,
        )
        await unlearn(db, person_id, [joke])


async def claims(
    db: Connection,
    person_id: int,
    proposed: Proposal,
    exchanges: Sequence[Exchange],
    zone: ZoneInfo,
    *,
    is_model_small: bool,
) -> None:
    findings = [
        finding
        for each in proposed.facts
        if (finding := facts.judge(each, exchanges, zone, is_model_small=is_model_small))
    ]
    for finding in sorted(findings, key=lambda each: each.exchange.said.id):
        said, prompt, fact = finding.exchange.said, finding.exchange.prompt, finding.fact
        if await _is_overruled(db, person_id, finding):
            continue
        source = Source(
            message_id=said.id, at=said.at, accepted_id=prompt.id if prompt and finding.accepts else None
        )
        if said.origin == "noted" and terms.share_present(said.text, fact.wording) >= _RESTATES:
            # A typed fact that says as much takes a note's place, since it can change with time.
            await _absorb_note(db, person_id, said.id)
            fact, source = (
                dataclasses.replace(fact, quote=said.text),
                dataclasses.replace(source, is_owner_edit=True),
            )
        misnamed = await _deny_corrected(db, person_id, finding, source)
        await statements.record(db, person_id, fact, source, finding.effect)
        for name in misnamed if entities.is_role(fact.attribute) else ():
            await statements.rename(db, person_id, entities.name_key(name), entities.name_key(fact.value))


async def _is_overruled(db: Connection, person_id: int, finding: Finding) -> bool:
    """Whether the owner has ruled on this statement, or on its value since, however it is worded now."""
    said, fact = finding.exchange.said, finding.fact
    rulings = await db.fetch(
        """
        SELECT value FROM statements WHERE message_id = $2 AND is_kept AND attribute <> $5
        UNION ALL
        SELECT value FROM statements
        WHERE (person_id, subject_key) = ($1, $3) AND is_kept AND effect IN ('retires', 'denies') AND at > $4
            AND (value_key = $6 OR attribute = $7)
        """,
        person_id,
        said.id,
        await entities.resolve(db, person_id, fact.subject),
        said.at,
        attributes.NOTE,
        attributes.value_key(fact.attribute, fact.value),
        fact.attribute,
    )
    return any(_overlap(fact.value, row["value"]) for row in rulings)


def _overlap(one: str, other: str) -> bool:
    return max(terms.share_present(one, other), terms.share_present(other, one)) > 0.5


async def _absorb_note(db: Connection, person_id: int, message_id: int) -> None:
    notes = await db.fetch(
        "SELECT id FROM statements WHERE person_id = $1 AND message_id = $2 AND attribute = $3",
        person_id,
        message_id,
        attributes.NOTE,
    )
    await statements.withdraw(db, person_id, [row["id"] for row in notes])


async def _deny_corrected(db: Connection, person_id: int, finding: Finding, source: Source) -> list[str]:
    denied = []
    for claim_id, value in await db.fetch(
        """
        SELECT id, value FROM claims WHERE (person_id, subject_key, attribute) = ($1, $2, $3)
            AND valid_from <= $4 AND coalesce(valid_until >= $4, true)
        ORDER BY said_at DESC LIMIT 20
        """,
        person_id,
        await entities.resolve(db, person_id, finding.fact.subject),
        finding.fact.attribute,
        source.at,
    ):
        if effects.corrects(finding.fact, finding.exchange, value):
            await statements.invalidate(db, person_id, claim_id, source, "denies")
            denied.append(value)
    return denied


async def lessons_taught(
    db: Connection, person_id: int, proposed: Proposal, exchanges: Sequence[Exchange], rules: Sequence[Lesson]
) -> None:
    if not (teachings := list(corrections.taught(proposed.lessons, exchanges, rules))):
        return
    ruled_on = await db.fetch(
        """
        SELECT message_id FROM lesson_sources JOIN lessons ON id = lesson_id
        WHERE lessons.person_id = $1 AND is_kept AND message_id = ANY($2)
        """,
        person_id,
        [each.said.id for each in exchanges],
    )
    for teaching in teachings:
        if all(row["message_id"] != teaching.exchange.said.id for row in ruled_on):
            said, prompt = teaching.exchange.said, teaching.exchange.prompt
            await lessons.record(
                db,
                person_id,
                teaching.correction,
                message_id=said.id,
                mistake_id=prompt.id if prompt else None,
                at=said.at,
                reverses=teaching.reverses,
            )


async def reading(db: Connection, person_id: int, proposed: Proposal, exchanges: Sequence[Exchange]) -> None:
    lived = [each.said for each in exchanges if each.said.origin not in ("imported", "noted")]
    if not lived:
        return
    topic = proposed.topic
    is_theirs = any(terms.share_present(topic, message.text) >= 0.5 for message in lived)
    is_fit = len(topic) <= _LONGEST_TOPIC and not any(sensitive.is_secret(message.text) for message in lived)
    felt = state.Reading(
        message_id=lived[-1].id,
        at=lived[-1].at,
        feelings=proposed.feelings,
        topic=topic if is_theirs and is_fit else None,
        casual=proposed.casual,
    )
    await state.record(db, person_id, felt)


def of_chatter(exchanges: Sequence[Exchange]) -> Proposal:
    """All that a model could have said of "haha, thanks"."""
    words = lowered(" ".join(each.said.text for each in exchanges))
    signs: dict[Feeling, str] = {"grateful": "thanks", "playful": "laughs"}
    feelings = [feeling for feeling, name in signs.items() if cue(name).search(words)]
    return Proposal(facts=[], lessons=[], feelings=feelings, topic="", casual=True)
