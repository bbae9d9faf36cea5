"""What a model is shown, and learning out of order. Everyone here is fictional."""

from datetime import timedelta

import pytest

from memory import claims, lessons
from memory.archive import NewMessage
from memory.claims import edits
from memory.database.connection import transaction
from memory.learning.writeback import backlog, relearning
from memory.learning.writeback.backlog import Batching
from tests.fakes.model import entity, fact, lesson, verdict
from tests.support.helpers import archived, known, rules


def offered(prompt):
    return prompt.last.partition("\nCONVERSATION\n")[0].splitlines()


@pytest.fixture
def relearn(background, memory, me):
    async def relearn(lane="again", batching=None):
        await relearning.learn(
            background, me.id, lane, batching or Batching(), memory.default_zone, lambda _: None
        )

    return relearn


async def test_a_relearning_is_shown_what_was_so_when_each_thing_was_said(
    tell, relearn, model, db, me, clock
):
    story = {
        "I live in Tegal, and be brief": {
            "facts": [fact("I live in Tegal", "lives in", "Tegal")],
            "lessons": [lesson("be brief", "Be brief.")],
        },
        "off to Palu, and ramble on": {
            "facts": [fact("off to Palu", "lives in", "Palu", change="changed", number="Tegal")],
            "lessons": [lesson("ramble on", "Be thorough.", change="changed", number="Be brief")],
        },
        "what a view": {},
    }
    for text, proposal in story.items():
        clock.advance(days=1)
        await tell(text, *proposal.get("facts", ()), lessons=proposal.get("lessons", []))
    expected = [
        ["FACTS", "RULES"],
        ["FACTS", "1. user, lives in: Tegal", "RULES", "1. Be brief."],
        ["FACTS", "1. user, lives in: Palu", "RULES", "1. Be thorough."],
    ]
    assert list(map(offered, model.writebacks)) == expected

    model.notes = story
    await relearn()
    assert list(map(offered, model.writebacks[3:])) == expected
    assert (await known(db, me), await rules(db, me)) == (["lives in: Palu"], ["Be thorough."])


async def test_an_imported_past_sees_nothing_later_and_overturns_none_of_it(
    tell, relearn, memory, model, db, me, clock
):
    await tell(
        "I'm in Palu now with my sister Ines, and Tom and I are through. emoji are fine",
        fact("I'm in Palu now", "lives in", "Palu"),
        fact("my sister Ines", "sister", "E1"),
        fact("Tom and I are through", "partner", "E2", kind="relationship", change="ended"),
        entities=[entity("E1", "Ines"), entity("E2", "Tom")],
        lessons=[lesson("emoji are fine", "Use emoji.", topic="emoji")],
    )
    long_ago = {"at": clock() - timedelta(days=400), "origin": "imported"}
    said = "Tom is my boyfriend, my sister Ines is a vet, we live in Tegal. no emoji"
    await archived(memory, me, "Hi 🎉", role="assistant", import_key="a", **long_ago)
    await backlog.enqueue_imported(db, me.id, await archived(memory, me, said, import_key="b", **long_ago))
    model.notes = {
        "Tom is my boyfriend": {
            "entities": [entity("E1", "Tom"), entity("E2", "Ines")],
            "facts": [
                fact("Tom is my boyfriend", "boyfriend", "E1", kind="relationship"),
                fact("Tom is my boyfriend", "together for", "two years"),
                fact("my sister Ines", "sister", "E2"),
                fact("Ines is a vet", "job", "vet", "E2"),
                fact("we live in Tegal", "lives in", "Tegal"),
            ],
            "lessons": [lesson("no emoji", "No emoji.", topic="Emoji")],
        }
    }
    model.notes["are through"] = {  # it is read again, now that there is more to end
        "facts": [
            fact("I'm in Palu now", "lives in", "Palu"),
            *(verdict("are through", "ended", each) for each in ("boyfriend", "together for")),
        ],
        "lessons": [lesson("emoji are fine", "Use emoji.", change="changed", number="No emoji")],
    }
    assert (await relearning.cost(db, me.id, "imported", Batching())).messages == 2
    await relearn("imported")
    assert offered(model.writebacks[1]) == ["FACTS", "RULES"]
    assert await known(db, me) == ["Ines, job: vet", "lives in: Palu", "sister: Ines"]
    assert await rules(db, me) == ["Use emoji."]


async def test_relearning_does_not_end_again_what_the_owner_has_restored(tell, relearn, model, db, me, clock):
    story = {
        "I keep bees": fact("I keep bees", "does", "keeps bees"),
        "buzz off": verdict("buzz off", "ended", 1),
    }
    for text, proposed in story.items():
        clock.advance(days=1)
        await tell(text, proposed)
    async with transaction(db) as connection:
        await edits.restore(connection, me.id, (await claims.everything(db, me.id))[0], clock())
    model.notes = {text: {"facts": [proposed]} for text, proposed in story.items()}
    await relearn()
    assert await known(db, me) == ["does: keeps bees"]
    await tell("I gave the hives away", verdict("gave the hives away", "ended", "bees"))
    assert await known(db, me) == []


async def test_an_ending_that_is_learned_before_its_fact_waits_for_it(tell, db, me, clock):
    await tell("sold the Kijang", fact("sold the Kijang", "car", "Kijang", change="ended"))
    clock.advance(days=-9)
    await tell("I drive a red Kijang", fact("a red Kijang", "car", "red Kijang"))
    assert [each.ending for each in await claims.everything(db, me.id)] == ["ended"]


async def test_relearning_keeps_the_lessons_beside_one_that_the_owner_edited(
    tell, relearn, model, db, me, clock
):
    story = {
        "no lists": [lesson("no lists", "No lists.", topic="format")],
        "no bold, be brief": [
            lesson("no bold, be brief", "Be brief.", topic="length"),
            lesson("no bold, be brief", "No bold.", topic="format"),
        ],
    }
    for text, taught in story.items():
        clock.advance(days=1)
        await tell(text, lessons=taught)
    await lessons.reword(db, me.id, (await lessons.in_force(db, me.id))[-1].id, "Never use bold.")
    model.notes = {text: {"lessons": taught} for text, taught in story.items()}
    await relearn()
    assert sorted(await rules(db, me)) == ["Be brief.", "Never use bold.", "No lists."]


async def test_relearning_one_batch_leaves_lessons_on_one_topic_and_more_endings_than_the_limit(
    tell, relearn, model, db, me
):
    things = [f"lens {n}" for n in range(10)]
    await tell("I own lenses", *(fact("I own lenses", "has", each) for each in things))
    story = {
        text: {
            "facts": [fact(text, "has", each, change="ended") for each in sold],
            "lessons": [lesson(text, rule, topic="format")],
        }
        for text, sold, rule in [
            ("sold half", things[:5], "No tables."),
            ("and the rest", things[5:], "No bold."),
        ]
    }
    for text, proposal in story.items():
        await tell(text, *proposal["facts"], lessons=proposal["lessons"])
    for each in await lessons.in_force(db, me.id):
        await lessons.pin(db, me.id, each.id, pinned=True)
    model.notes = story
    await backlog.enqueue_imported(db, me.id, [2, 3])
    await relearn("imported")
    assert (await known(db, me), await rules(db, me)) == ([], ["No tables.", "No bold."])


async def test_a_later_ending_is_read_again_with_its_whole_burst(tell, relearn, memory, model, db, me, clock):
    await memory.add(me, "user", "big news, I passed")
    await tell("the bar exam!!", fact("I passed", "happened", "passed the bar exam"))
    old = await archived(
        memory, me, "I like rain", at=clock() - timedelta(days=99), origin="imported", import_key="a"
    )
    await backlog.enqueue_imported(db, me.id, old)
    await relearn("imported")
    assert model.writebacks[-1].said == "USER 1: big news, I passed\n  the bar exam!!"


async def test_relearning_in_bulk_ends_a_note_and_as_much_as_was_ended_live(
    relearn, memory, model, db, me, clock
):
    things = ["ant", "bee", "cow", "doe", "elk", "fox", "gnu", "hen", "jay", "koi"]
    async with transaction(db) as connection:
        await edits.remember(
            connection, me.id, NewMessage(at=clock(), role="user", text="owl", origin="noted")
        )
    story = {f"got my {each}": fact(f"got my {each}", "has", each) for each in things}
    story |= {f"filler {n} here": fact("nothing", "has", "nothing") for n in range(20)}
    story |= {f"sold my {each}": verdict(f"sold my {each}", "ended", each) for each in (*things, "owl")}
    for text in story:
        clock.advance(days=1)
        await archived(memory, me, text)
    model.notes = {text: {"facts": [proposed]} for text, proposed in story.items()}
    await relearn(batching=Batching(messages=30, tokens=9000, is_one_thread=False))
    assert [each.ending for each in await claims.everything(db, me.id)] == ["ended"] * 11


async def test_among_many_facts_the_core_the_named_and_their_entities_are_offered(tell, model, clock):
    await tell(
        "lots to tell",
        fact("lots", "employer", "Pelni"),
        fact("lots", "hobby", "carving spoons", kind="preference"),
        fact("lots", "dentist", "E1", kind="relationship"),
        fact("lots", "nickname", "Bubu", "E1"),
        fact("lots", "lives in", "Ambon", "E1"),
        entities=[entity("E1", "Burhan")],
    )
    for batch in range(4):
        clock.advance(days=1)
        await tell(
            "more", *(fact("more", f"owns {batch}", f"stamp {n}", kind="possession") for n in range(30))
        )
    clock.advance(days=1)
    await tell("got sacked. Bubu moved too, and I'm done with spoons")
    lines = offered(model.writebacks[-1])
    assert lines[1:6] == [
        "1. user, employer: Pelni",
        "2. user, likes: carving spoons",
        "3. user, dentist: Burhan [E1]",
        "4. Burhan [E1], nickname: Bubu",
        "5. Burhan [E1], lives in: Ambon",
    ]
    assert len(lines) <= 62
