"""People and things: namesakes, nicknames, deaths, and the owner's edits. Everyone here is fictional."""

import pytest

from memory import claims
from memory.claims import entities, entity_edits
from memory.database.connection import transaction
from memory.database.tables import MEMORY_TABLES
from memory.learning import consolidation
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle import forgetting
from memory.lifecycle.forgetting import Selection
from memory.lifecycle.merge import merge
from tests.fakes.model import entity, fact, verdict
from tests.support.helpers import briefing_for, dump, known, let_time_pass


def relation(quote, role, mark):
    return fact(quote, role, mark, kind="relationship")


@pytest.fixture
async def two_yusufs(tell):
    await tell("my coach Yusuf", relation("my coach Yusuf", "coach", "E1"), entities=[entity("E1", "Yusuf")])
    await tell(
        "my nephew is a Yusuf too, he lives in Garut",
        relation("my nephew", "nephew", "E2"),
        fact("he lives in Garut", "lives in", "Garut", "E2"),
        entities=[entity("E2", "Yusuf")],
    )


async def test_namesakes_are_two_and_are_told_apart(two_yusufs, tell, db, me):
    await tell("coach is in Cimahi", fact("coach is in Cimahi", "lives in", "Cimahi", "<coach: Yusuf>"))
    assert await known(db, me) == [
        "Yusuf (coach), lives in: Cimahi",
        "Yusuf (nephew), lives in: Garut",
        "coach: Yusuf",
        "nephew: Yusuf",
    ]


async def test_forgetting_one_namesake_leaves_no_trace_of_him_on_the_other(two_yusufs, tell, db, me):
    await tell("he is tall", fact("he is tall", "height", "tall", "<coach: Yusuf>"))
    async with transaction(db) as connection:
        await forgetting.forget(connection, MEMORY_TABLES, me.id, Selection.of("words:nephew", "whole:1"))
    assert await known(db, me) == ["Yusuf, height: tall", "coach: Yusuf"]
    assert (len(await entities.everyone(db, me.id)), "nephew" in await dump(db)) == (1, False)


async def test_a_name_that_two_have_is_not_guessed_at(two_yusufs, tell, db, me):
    before = await known(db, me)
    await tell("Yusuf is tall", fact("Yusuf is tall", "height", "tall", "Yusuf"))
    assert await known(db, me) == before


async def test_the_owners_name_for_someone_goes_with_their_last_fact(tell, db, me, clock):
    await tell("my therapist Wulan helps with the panic", fact("therapist Wulan", "friend", "Wulan"))
    async with transaction(db) as connection:
        [wulan] = await entities.everyone(connection, me.id)
        await entity_edits.rename(connection, me.id, wulan.key, "Kusuma", clock())
        await forgetting.forget(connection, MEMORY_TABLES, me.id, Selection.of("words:therapist", "whole:1"))
    assert "Kusuma" not in await dump(db)


async def test_a_nickname_finds_its_bearer(tell, db, me):
    await tell(
        "Kartika, or Tika, works at Pelni",
        fact("or Tika", "nickname", "Tika", "E1"),
        entities=[entity("E1", "Kartika")],
    )
    await tell("she lives in Bitung", fact("lives in Bitung", "lives in", "Bitung", "<Kartika>"))
    await tell("Tika is 30", fact("Tika is 30", "age", "30", "Tika"))
    assert [each.nicknames for each in await entities.everyone(db, me.id)] == [["Tika"]]
    assert sorted(each.wording for each in await claims.search(db, me.id, "where is Tika?", 9)) == [
        "Kartika, age: 30",
        "Kartika, lives in: Bitung",
        "Kartika, nickname: Tika",
    ]


async def test_a_name_that_comes_later_shows_in_what_was_said_before(tell, db, me):
    await tell(
        "my aunt is a judge", fact("is a judge", "job", "judge", "E1"), entities=[entity("E1", "aunt")]
    )
    await tell(
        "she's called Lastri",
        relation("called Lastri", "aunt", "<aunt>"),
        entities=[entity("<aunt>", "Lastri", quote="called Lastri")],
    )
    assert await known(db, me) == ["Lastri, job: judge", "aunt: Lastri"]


async def test_a_pet_that_died_stays_in_every_prompt_as_dead(tell, background, memory, db, me, clock):
    await tell("my gecko Cip", relation("my gecko Cip", "gecko", "E1"), entities=[entity("E1", "Cip", "pet")])
    await tell(
        "Cip didn't wake up",
        verdict("didn't wake up", "ended", "gecko"),
        fact("didn't wake up", "died", "this morning", "<Cip>", "event", when="2026-11-12"),
    )
    for _ in range(3):
        await tell(
            "more", *(fact("more", "owns", f"stamp {clock()} {n}", kind="possession") for n in range(20))
        )
    await let_time_pass(memory, me)
    await consolidation.consolidate(background, me.id, memory.default_zone)
    told = await briefing_for(memory, me, "nice weather", 1500)
    assert "- Cip (late gecko), died: this morning, meaning 12 November 2026" in told
    assert "gecko: Cip" not in await known(db, me)


async def test_the_owners_merge_and_rename_outlast_a_relearning(
    tell, background, memory, model, db, me, clock
):
    story = {
        "my friend Kartika": {
            "entities": [entity("E8", "Kartika")],
            "facts": [relation("Kartika", "friend", "E8")],
        },
        "Tika sails": {
            "entities": [entity("E9", "Tika")],
            "facts": [fact("Tika sails", "does", "sails", "E9")],
        },
    }
    for text, proposal in story.items():
        clock.advance(days=1)
        await tell(text, *proposal["facts"], entities=proposal["entities"])
    kartika, tika = await entities.everyone(db, me.id)
    async with transaction(db) as connection:
        await entity_edits.merge(connection, me.id, tika, kartika, clock())
        await entity_edits.rename(connection, me.id, kartika.key, "Kartini", clock())
    expected = ["Kartini, does: sails", "Kartini, nickname: Tika", "friend: Kartini"]
    assert await known(db, me) == expected

    model.notes = story
    await relearning.learn(background, me.id, "again", Batching(), memory.default_zone, lambda _: None)
    assert (await known(db, me), len(await entities.everyone(db, me.id))) == (expected, 1)


async def test_a_split_takes_a_facts_ending_with_it(tell, db, me, clock):
    await tell("my coach Yusuf runs", fact("Yusuf", "coach", "Yusuf"), fact("runs", "does", "runs", "Yusuf"))
    await tell("Yusuf smokes", fact("Yusuf smokes", "does", "smokes", "Yusuf"))
    await tell("he quit", verdict("he quit", "ended", "smokes"))
    [yusuf], smokes = await entities.everyone(db, me.id), (await claims.everything(db, me.id))[-1]
    async with transaction(db) as connection:
        other = await entity_edits.split(connection, me.id, yusuf, [smokes], "Ucup", clock())
    assert [(each.wording, each.ending) for each in await claims.about(db, me.id, other.key, 9)] == [
        ("Ucup, does: smokes", "ended")
    ]
    assert await known(db, me) == ["Yusuf, does: runs", "coach: Yusuf"]


async def test_two_memories_that_become_one_share_whom_they_both_knew(
    two_yusufs, memory, model, chat_model, db, me
):
    other = await memory.person("Other")
    facts = [relation("my nephew Yusuf", "nephew", "E1"), fact("is 9", "age", "9", "E1")]
    model.notes = {"": {"entities": [entity("E1", "Yusuf")], "facts": facts}}
    await memory.add(other, "user", "my nephew Yusuf is 9")
    await memory.learn(other, chat_model)
    async with transaction(db) as connection:
        await merge(connection, MEMORY_TABLES, other.id, me.id)
    assert await known(db, me) == [
        "Yusuf (nephew), age: 9",
        "Yusuf (nephew), lives in: Garut",
        "coach: Yusuf",
        "nephew: Yusuf",
    ]
