"""Facts change, end and come back, and the prompt keeps up. Everyone here is fictional."""

import itertools

import pytest

from memory import claims
from memory.claims import statements
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.database.connection import transaction
from tests.fakes.model import entity, fact, verdict
from tests.support.helpers import archived, briefing_for, known, let_time_pass


async def told_later(memory, me, text, tokens=3000):
    await let_time_pass(memory, me)
    return await briefing_for(memory, me, text, tokens)


async def test_a_claim_keeps_the_users_own_words(tell, db, me):
    await tell("Oh, and My dog's called  Bimo!", fact("my dog’s called bimo.", "Dog", "Bimo"))
    [claim] = await claims.current(db, me.id, 10)
    assert (claim.wording, claim.quote) == ("dog: Bimo", "My dog's called  Bimo")


async def test_a_repeat_strengthens_and_a_move_leaves_history(tell, memory, db, me, clock):
    await tell("I live in Bandung", fact("I live in Bandung", "lives in", "Bandung"))
    await tell("here in bandung", fact("here in bandung", "city", "bandung"))
    [claim] = await claims.current(db, me.id, 10)
    assert claim.confidence == pytest.approx(0.91)

    clock.advance(days=2)
    await tell("I moved to Jakarta", fact("I moved to Jakarta", "lives in", "Jakarta"))
    assert await known(db, me) == ["lives in: Jakarta"]
    for question in ("where did I live before?", "dulu aku tinggal di mana?"):
        told = await told_later(memory, me, question)
        assert "- In the past, lives in: Bandung; changed on 14 November 2026" in told
        assert "- lives in: Jakarta" in told
    assert '(Outdated: "lives in: Bandung" changed on 14 November 2026. Now it is Jakarta.)' in told


async def test_a_second_dog_adds_and_an_ending_takes_only_what_it_names(tell, db, me):
    for said, attribute, value in [
        ("I have a dog", "dog", "a dog"),
        ("my dog Bimo", "dog", "Bimo"),
        ("my other dog Kopi", "dog", "Kopi"),
        ("I have a bike", "has", "bike"),
        ("I have a Brompton bike", "has", "Brompton bike"),
    ]:
        await tell(said, fact(said, attribute, value, kind="possession"))
    await tell("the old one got nicked", *[verdict("got nicked", "ended", "has: bike")] * 2)
    assert await known(db, me) == ["dog: Bimo", "dog: Kopi", "has: Brompton bike"]


async def test_a_change_is_history_and_a_correction_is_not(tell, db, me):
    await tell("I drive a Jazz and play oboe", fact("a Jazz", "car", "Jazz"), fact("oboe", "plays", "oboe"))
    await tell(
        "swapped it for a Brio. and I meant bassoon",
        fact("swapped it for a Brio", "", "Brio", "", change="changed", number="Jazz"),
        fact("I meant bassoon", "plays", "bassoon", change="corrected", number="oboe"),
    )
    await tell("yep, the Brio", fact("the Brio", "car", "Brio", change="changed", number="Brio"))
    assert [(each.wording, each.ending) for each in await claims.everything(db, me.id)] == [
        ("car: Jazz", "replaced"),
        ("plays: oboe", "wrong"),
        ("car: Brio", None),
        ("plays: bassoon", None),
    ]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
async def test_statements_take_their_place_in_time_whenever_they_are_processed(memory, db, me, order):
    said = [("car", "red Avanza", "holds"), ("car", "Avanza", "ends"), ("car", "red Avanza", "holds")]
    sources = [Source(message_id=id_, at=memory.clock()) for id_ in await archived(memory, me, "a", "b", "c")]
    async with transaction(db) as connection:
        for attribute, value, effect, source in ((*said[index], sources[index]) for index in order):
            stated = Fact(type="possession", subject="user", attribute=attribute, value=value, quote=value)
            await statements.record(connection, me.id, stated, source, effect)
    timeline = await db.fetch("SELECT valid_from, ending FROM claims ORDER BY valid_from")
    assert list(map(tuple, timeline)) == [(sources[0].at, "ended"), (sources[2].at, None)]


async def test_a_corrected_name_shows_everywhere_and_is_no_history(tell, memory, db, me):
    await tell("my dog Bima", fact("my dog Bima", "dog", "Bima"))
    await tell("Bima is 3", fact("Bima is 3", "age", "3", subject="Bima"))
    await tell("my cat Kopi", fact("my cat Kopi", "cat", "Kopi"))
    await tell(
        "Bimo, with an o",
        fact("Bimo, with an o", "dog", "<Bima>", change="corrected", number="dog: Bima"),
        entities=[entity("<Bima>", "Bimo", "pet", quote="Bimo, with an o")],
        after="How are Bima and Kopi?",
    )
    assert await known(db, me) == ["Bimo, age: 3", "cat: Kopi", "dog: Bimo"]
    told = await told_later(memory, me, "tell me about my dog Bima")
    assert '(Outdated: "dog: Bima" was a mistake.)' in told
    assert "- In the past" not in told


async def test_one_entity_under_three_names(tell, db, me):
    await tell("my dog is 3", fact("my dog is 3", "age", "3", subject="my dog"))
    await tell("my dog is called Bimo", fact("my dog is called Bimo", "dog", "Bimo"))
    await tell("anjingku suka tempe", fact("anjingku suka tempe", "likes", "tempe", subject="anjingku"))
    await tell("Bimo turned 4", fact("Bimo turned 4", "age", "4", subject="Bimo"))
    expected = ["Bimo, age: 4", "Bimo, likes: tempe", "dog: Bimo"]
    assert await known(db, me) == expected
    found = await claims.search(db, me.id, "gimana anjingku?", 10)
    assert sorted(claim.wording for claim in found if not claim.ending) == expected


async def test_an_age_and_a_next_friday_are_right_a_year_later(tell, memory, me, clock):
    said = "I'm 34, and the exam is next Friday"
    await tell(
        said, fact("I'm 34", "age", "34"), fact(said, "date", "next Friday", subject="exam", kind="event")
    )
    clock.advance(days=365)
    told = await told_later(memory, me, "when was the exam?")
    assert "age: 34 then, so 35 or 36 now" in told
    assert "exam, date: next Friday, meaning 13 November 2026" in told


async def test_an_accepted_proposal_is_sourced_to_both_messages(tell, db, me):
    proposal = "Ada dua pilihan:\n1. Bali\n2. Lombok"
    await tell(
        "oke, yang kedua", fact("oke, yang kedua", "liburan", "Lombok", kind="decision"), after=proposal
    )
    [claim] = await claims.current(db, me.id, 10)
    [saying] = await claims.source_quotes(db, me.id, claim)
    assert (claim.wording, saying.quote, saying.accepted) == ("liburan: Lombok", "oke, yang kedua", proposal)


async def test_a_joke_can_be_taken_back_and_near_twins_are_two(tell, db, me):
    await tell("I live on Mars", fact("I live on Mars", "lives in", "Mars"))
    await tell("just kidding", verdict("just kidding", "never", "Mars"))
    await tell(
        "I take vitamin A and vitamin D", *(fact(f"vitamin {n}", "takes", f"vitamin {n}") for n in "AD")
    )
    assert await known(db, me) == ["takes: vitamin A", "takes: vitamin D"]


async def test_of_ten_thousand_claims_the_prompt_has_the_core_and_the_relevant(tell, memory, db, me):
    await tell("I'm Sari", fact("I'm Sari", "name", "Sari"))
    await tell("my husband Agus", fact("my husband Agus", "husband", "Agus"))
    await tell("I'm building a bakery", fact("building a bakery", "builds", "bakery", kind="project"))
    await tell("I love orchids", fact("I love orchids", "likes", "orchids", kind="preference"))
    await db.execute(
        """
        INSERT INTO claims (
            person_id, type, subject, subject_key, attribute, value, value_key, confidence, quote, said_at,
            valid_from, rank, terms
        )
        SELECT person_id, type, subject, subject_key, 'bought', 'gift ' || n, n, 0.7, 'I bought a gift',
            said_at + n * interval '1 s', valid_from, rank, ('buy gift ' || n)::tsvector
        FROM claims, generate_series(1, 10000) n WHERE value = 'orchids'
        """
    )
    told = await told_later(memory, me, "should I buy orchids as a gift?")
    assert all(
        f"- {each} (" in told for each in ("name: Sari", "husband: Agus", "builds: bakery", "likes: orchids")
    )
    assert (
        "orchids" not in (await told_later(memory, me, "what about the weather")).partition("<memories>")[0]
    )
