"""The owner's changes to facts, and what a prompt says afterwards. Everyone here is fictional."""

import dataclasses
import re

import pytest

from memory import KenangError, claims, lessons
from memory.claims import entities
from tests.fakes.model import entity, fact, lesson, verdict
from tests.support.helpers import briefing, briefing_for, known, let_time_pass, prompt_for, rules


@pytest.fixture
def fact_of(db, me):
    async def fact_of(wording):
        return [each for each in await claims.everything(db, me.id) if each.wording == wording][-1]

    return fact_of


@pytest.fixture
async def family(tell):
    for role, name, attribute, value in [
        ("son", "Raka", "likes", "dinosaurs"),
        ("sister", "Dewi", "lives in", "Malang"),
        ("mother", "Ratna", "job", "teacher"),
    ]:
        await tell(
            f"my {role} {name}. {name}: {value}",
            fact(f"my {role} {name}", role, "E99", kind="relationship"),
            fact(f"{name}: {value}", attribute, value, "E99"),
            entities=[entity("E99", name)],
        )


async def test_a_name_shows_everywhere_and_no_prompt_gives_the_old_one_as_true(
    family, fact_of, tell, memory, db, me
):
    await tell(
        "he is Raka, not Rama, and never tease Raka",
        lessons=[
            lesson("he is Raka", "The son is Raka.", about="fact"),
            lesson("never tease", "Never tease Raka."),
        ],
        after="How is Rama?",
    )
    await memory.add(me, "assistant", "Raka, of course.")
    await db.execute("UPDATE threads SET (title, summary) = ('Family', 'Their son is Raka.')")
    await memory.correct(me, await fact_of("son: Raka"), value="Rafa")
    assert {"son: Rafa", "Rafa, likes: dinosaurs"} <= set(await known(db, me))
    assert (await rules(db, me), await db.fetchval("SELECT summary FROM threads")) == (
        ["Never tease Raka."],
        None,
    )

    for _ in ("in the recent window", "recalled"):
        prompt = await prompt_for(memory, me, "what does my son like? dinosaurs?")
        lines = [line for turn in prompt for line in turn.text.replace("\n(Outd", " (Outd").split("\n")]
        assert [each for each in lines if "Raka" in each]
        assert [
            each for each in lines if "Raka" in each and not re.search(r"\((Corrected|Outdated)", each)
        ] == []
        assert "- son: Rafa (as the user corrected it" in briefing(prompt)
        await let_time_pass(memory, me)


async def test_a_name_that_someone_else_has_merges_nobody(family, fact_of, memory, db, me):
    before = await known(db, me)
    await memory.correct(me, await fact_of("sister: Dewi"), value="Ratna")
    assert {"Ratna (sister), lives in: Malang", "Ratna (mother), job: teacher"} <= set(await known(db, me))
    await memory.correct(me, await fact_of("sister: Ratna"), value="Dewi")
    assert await known(db, me) == before
    prompt = await prompt_for(memory, me, "what does Ratna do?")
    assert "Corrected" not in "".join(turn.text for turn in prompt)


async def test_correcting_who_took_part_renames_nobody(family, fact_of, tell, memory, db, me):
    await tell("Bali with Dewi", fact("Bali with Dewi", "travelled with", "<sister: Dewi>", kind="event"))
    mother = next(each for each in await entities.everyone(db, me.id) if each.name == "Ratna")
    await memory.correct(me, await fact_of("travelled with: Dewi"), value=f"#{mother.id}")
    assert (await fact_of("travelled with: Ratna")).value_key == mother.key
    assert "sister: Dewi" in await known(db, me)


async def test_another_subject_takes_the_fact_with_its_words(family, fact_of, tell, memory, db, me):
    await tell("I live in Tuban", fact("I live in Tuban", "lives in", "Tuban"))
    rule = lesson("Palu", "The user lives in Palu.", about="fact")
    await tell("moved to Palu", fact("moved to Palu", "lives in", "Palu"))
    await tell("Palu, remember", lessons=[rule])
    before = await fact_of("lives in: Palu")
    await memory.correct(me, before, subject="my sister", kind="event")
    after = await fact_of("Dewi, lives in: Palu")
    assert (after.type, after.valid_from, await rules(db, me)) == ("event", before.valid_from, [])
    assert [each.quote for each in await claims.source_quotes(db, me.id, after)] == ["", "moved to Palu"]
    assert "lives in: Tuban" in await known(db, me)
    prompt = "\n".join(turn.text for turn in await prompt_for(memory, me, "hello"))
    assert 'moved to Palu (Corrected since: "user, lives in: Palu" was a mistake.)' in prompt


async def test_a_better_label_makes_nothing_untrue_and_a_later_fact_stands(
    family, fact_of, tell, memory, db, me
):
    await tell(
        "allergic to prawns",
        fact("allergic to prawns", "allergy", "prawns"),
        fact("allergic", "lives in", "Palu"),
    )
    await tell("Dewi is in Solo", fact("Dewi is in Solo", "lives in", "Solo", "<sister: Dewi>"))
    before = await fact_of("allergy: prawns")
    await memory.correct(me, before, attribute="food allergy")
    assert await fact_of("food allergy: prawns") == dataclasses.replace(before, attribute="food allergy")
    await memory.correct(me, await fact_of("lives in: Palu"), subject="Dewi")
    assert [each for each in await known(db, me) if "lives in" in each] == ["Dewi, lives in: Solo"]


async def test_the_same_value_elsewhere_is_left_alone(family, fact_of, tell, memory, db, me, clock):
    await tell(
        "I live in Malang, at 34", fact("live in Malang", "lives in", "Malang"), fact("34", "age", "34")
    )
    clock.advance(minutes=30)
    taught = [lesson("bus", f"{who} lives in Malang.", about="fact") for who in ("The user", "Their sister")]
    await tell("the bus is number 34", lessons=taught)
    await memory.correct(me, await fact_of("lives in: Malang"), value="Bogor")
    await memory.correct(me, await fact_of("age: 34"), value="35")
    assert await rules(db, me) == ["Their sister lives in Malang."]
    lines = "\n".join(turn.text for turn in await prompt_for(memory, me, "hello")).split("\n")
    assert {"my sister Dewi. Dewi: Malang", "the bus is number 34"} <= set(lines)


@pytest.mark.parametrize(
    "change", [{"value": "Rafa"}, {"subject": "Someone New"}, {"attribute": "nephew"}, {"kind": "health"}]
)
async def test_the_last_change_can_be_undone_once(family, fact_of, tell, memory, db, me, change):
    await tell("he is Raka!", lessons=[lesson("he is Raka", "The son is Raka.", about="fact")])

    async def everything():
        return await claims.everything(db, me.id), await entities.everyone(db, me.id), await rules(db, me)

    before = await everything()
    await memory.correct(me, await fact_of("son: Raka"), **change)
    assert await everything() != before
    await memory.undo(me)
    assert await everything() == before
    with pytest.raises(KenangError, match="no change to undo"):
        await memory.undo(me)


async def test_a_past_fact_is_found_and_comes_back_with_its_date_and_words(
    family, fact_of, tell, memory, db, me
):
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("off tea now", verdict("off tea now", "ended", "likes: tea"))
    await memory.correct(me, await fact_of("son: Raka"), value="Rafa")
    messages = await db.fetchval("SELECT count(*) FROM messages")
    assert [each.value for each in await claims.search(db, me.id, "tea", 9, only_past=True)] == ["tea"]
    for past in await memory.facts(me, past=True):
        await memory.restore(me, past)
        assert await fact_of(past.wording) == dataclasses.replace(past, ending=None, valid_until=None)
    assert [each for each in await known(db, me) if "Rafa" in each] == []
    assert (await db.fetchval("SELECT count(*) FROM messages"), messages) == (5, 5)


async def test_a_reworded_lesson_loses_its_quote_in_the_prompt(tell, memory, db, me):
    await tell("answer in Javanese", lessons=[lesson("answer in Javanese", "Use Javanese.")])
    await lessons.reword(db, me.id, 1, "Use Sundanese.")
    await let_time_pass(memory, me)
    assert "- Use Sundanese.\n" in await briefing_for(memory, me, "hello")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"value": " "}, "empty"),
        ({"value": "x" * 301}, "at most 300"),
        ({"value": "my password is hunter2"}, "password"),
        ({"subject": "#99"}, "no person or thing #99"),
        ({"kind": "nice"}, "must be one of"),
        ({"value": "Raka"}, "already"),
    ],
)
async def test_a_bad_change_names_its_cause_and_changes_nothing(
    family, fact_of, memory, db, me, change, cause
):
    before = await known(db, me)
    with pytest.raises(KenangError, match=cause):
        await memory.correct(me, await fact_of("son: Raka"), **change)
    with pytest.raises(KenangError, match="has no fact"):
        await memory.retire(await memory.person("Budi"), await fact_of("son: Raka"))
    assert await known(db, me) == before
