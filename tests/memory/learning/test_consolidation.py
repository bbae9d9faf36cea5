"""The nightly work, and relearning."""

import json

import pytest

from memory import claims, lessons
from memory.archive import chats
from memory.database.connection import transaction
from memory.learning import consolidation
from memory.learning.consolidation import duplicates
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle import correcting
from memory.models.chat import ModelFailed
from tests.fakes.model import error, fact, lesson
from tests.support.helpers import chatted, dump, known


@pytest.fixture
def night(background, memory, me, clock):
    async def night():
        clock.advance(days=1)
        return await consolidation.consolidate(background, me.id, memory.default_zone)

    return night


async def layers(db):
    tables = ("claims", "statements", "lessons", "lesson_sources")
    return [await db.fetch(f"SELECT t::text FROM {table} t ORDER BY 1") for table in tables]


async def test_it_is_due_once_in_each_persons_night(night, memory, db, me, clock):
    await night()
    clock.advance(hours=17)  # 02:30 in Jakarta
    assert await consolidation.people_due(db, clock(), memory.default_zone) == []
    clock.advance(hours=1)
    assert await consolidation.people_due(db, clock(), memory.default_zone) == [me.id]
    await db.execute("UPDATE people SET timezone = 'Europe/London', consolidated_at = $1", clock())
    clock.advance(hours=7)  # 03:30 there
    assert await consolidation.people_due(db, clock(), memory.default_zone) == [me.id]


async def test_duplicates_are_folded_with_every_source_and_a_second_night_changes_nothing(
    tell, night, db, me
):
    for said, attribute, value in [
        ("I work as a nurse", "line of work", "nurse"),
        ("my job: nurse", "job", "a nurse"),
        ("I fear every nurse", "phobia", "nurse"),
        ("I love coffee", "likes", "coffee"),
        ("I love tea", "likes", "tea"),
        ("aku suka teh", "likes", "teh"),
        ("I am a baker now", "employment", "baker"),
        ("pain in my left knee", "health", "pain in left knee"),
        ("pain in my right knee", "health", "pain in right knee"),
        ("I am Sari", "name", "Sari"),
        ("my surname is Lubis", "surname", "Lubis"),
    ]:
        await tell(said, fact(said, attribute, value))
    for said in (
        "keep answers short",
        "keep answers really short",
        "never mention my mother",
        "never mention my father",
    ):
        await tell(said, lessons=[lesson(said, said)])
    outcome = await night()
    assert await known(db, me) == [
        "health: pain in left knee",
        "health: pain in right knee",
        "job: baker",
        "likes: coffee",
        "likes: tea",
        "name: Sari",
        "phobia: nurse",
        "surname: Lubis",
    ]
    assert await db.fetchval("SELECT count(claim_id) FROM statements") == 11
    assert [(each.rule, each.importance) for each in await lessons.in_force(db, me.id)] == [
        ("keep answers short", 5), ("never mention my mother", 4), ("never mention my father", 4),
    ]  # fmt: skip
    assert (outcome.claims_folded, outcome.lessons_folded) == (3, 1)

    before = await layers(db)
    await night()
    assert await layers(db) == before


async def test_a_plan_is_retired_after_its_day_and_a_job_is_not(tell, night, db, me):
    await tell("the exam is tomorrow", fact("the exam is tomorrow", "date", "tomorrow", "exam", "event"))
    await tell("I start at Gojek tomorrow", fact("I start at Gojek tomorrow", "employer", "Gojek"))
    assert (await night()).plans_passed == 0
    await night()
    assert (await night()).plans_passed == 1
    assert await known(db, me) == ["employer: Gojek"]


async def test_a_crash_halfway_changes_nothing(tell, night, db, monkeypatch):
    await tell("the exam was set for today", fact("exam was set for today", "date", "today", "exam", "event"))
    await night()
    before = await layers(db), await db.fetchval("SELECT consolidated_at FROM people")
    monkeypatch.setattr(duplicates, "fold", None)
    with pytest.raises(TypeError):
        await night()
    assert (await layers(db), await db.fetchval("SELECT consolidated_at FROM people")) == before


async def test_finished_threads_are_summarised_once_and_a_garbled_answer_changes_nothing(
    night, memory, model, db, me
):
    await chatted(memory, me, "which mortgage should I take?", "A fixed one.", "my pin is 4321", "Noted.")
    for answer in ('{"title": "Mortg', json.dumps({"title": "Crime", "summary": "They confessed to arson."})):
        model.summary = lambda _, answer=answer: answer
        assert (await night()).summarised.threads == 0
        assert (await chats.conversations(db, me.id, 1))[0].title is None

    model.summary = lambda _: json.dumps({"title": "Home loan", "summary": "They chose a fixed mortgage."})
    assert [(await night()).summarised.threads for _ in range(2)] == [1, 0]
    assert (await chats.conversations(db, me.id, 1))[0].title == "Home loan"
    assert (len(model.summaries), "4321" in model.summaries[-1].everything) == (3, False)


async def test_relearning_resumes_and_keeps_the_owners_edits(
    tell, night, background, memory, model, db, me, clock
):
    said = {
        "I love jazz": "jazz",
        "I love golf": "golf",
        "I do love golf": "golf",
        "I love tea and cats": "tea",
    }
    for text, value in said.items():
        clock.advance(days=1)
        await tell(text, *[fact(text, "likes", value)] * ("do" not in text), fact(text, "junk", "love"))
    for text in ("stop shouting", "don't use emoji", "never say bro"):
        clock.advance(days=1)
        await tell(text, lessons=[lesson(text, text)])
    by_value = {claim.value: claim for claim in await claims.current(db, me.id, 10)}
    shouting, emoji, _ = await lessons.in_force(db, me.id)
    async with transaction(db) as connection:
        await correcting.retire(connection, me.id, by_value["golf"], clock())
    await lessons.drop(db, me.id, shouting.id, clock())
    await lessons.pin(db, me.id, emoji.id, pinned=False)
    mood = await db.fetchval("SELECT levels FROM state")

    model.notes = {text: {"facts": [fact(text, "is fond of", value)]} for text, value in said.items()}
    model.notes["cats"] = {"facts": [fact("I love tea and cats", "likes", "cats")]}
    model.notes |= {
        text: {"lessons": [lesson(text, f"{text}, please")]} for text in ("stop shouting", "don't use emoji")
    }
    cost = await relearning.cost(db, me.id, "again", Batching())
    assert (cost.messages, cost.calls, cost.is_resumed) == (7, 7, False)
    with pytest.raises(ModelFailed):
        await relearning.learn(
            background,
            me.id,
            "again",
            Batching(),
            memory.default_zone,
            lambda _: model.failures.append(error(401, "No")),
        )
    cost = await relearning.cost(db, me.id, "again", Batching())
    assert (cost.messages, cost.is_resumed) == (6, True)
    await relearning.learn(background, me.id, "again", Batching(), memory.default_zone, lambda _: None)
    assert await db.fetchval("SELECT levels FROM state") == mood
    await night()

    assert await known(db, me) == ["is fond of: jazz", "is fond of: tea", "likes: cats"]
    assert [(each.rule, each.pinned) for each in await lessons.in_force(db, me.id)] == [
        ("don't use emoji", False)
    ]
    assert "junk" not in await dump(db)
