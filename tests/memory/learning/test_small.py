"""Write-back behind a small model, with the real classifier. Everyone here is fictional."""

import dataclasses
import json

import pytest

from benchmarks.purposes import fit
from memory import people
from memory.learning import writeback
from memory.learning.writeback import backlog, outcomes
from memory.learning.writeback.small import purposes
from memory.models.profile import ModelProfile
from tests.support.helpers import known, rules


@pytest.fixture
def tell(memory, background, model, db, me, caplog):
    """The user writes a burst, and the model gives these notes. Returns what it could say had ended."""
    small = dataclasses.replace(background, profile=ModelProfile(context_tokens=900, is_small=True))

    async def tell(text, *notes, ended="nothing"):
        notes = [dict(zip(("who", "what", "value"), each, strict=True)) for each in notes]
        model.writeback = lambda _: json.dumps({"ended": ended, "notes": notes})
        for bubble in text.split(" | "):
            await memory.add(me, "user", bubble)
        await backlog.make_due(db, me.id)
        assert await writeback.catch_up(small, me.id, memory.default_zone), caplog.text
        asked = model.writebacks[-1].body["response_format"]["json_schema"]["schema"]["properties"]
        return asked.get("ended", {}).get("enum")

    return tell


@pytest.mark.parametrize(
    ("said", "note", "kept"),
    [
        ("I live in Tuban", ("user", "lives in", "Tuban"), "lives in: Tuban"),
        ("kucingku namanya ciko", ("user", "name", "ciko"), "cat: ciko"),
        ("I live in Tuban", ("user", "lives in", "Porto"), "said: I live in Tuban"),
        ("I have knee surgery in May", ("user", "died", "surgery"), "said: I have knee surgery in May"),
        ("my sister lives in Tuban", ("user", "lives in", "Tuban"), "said: my sister lives in Tuban"),
        ("my boss is left-handed", ("user", "boss", "left-handed"), "said: my boss is left-handed"),
        ("I don't live in Palu", ("user", "lives in", "Palu"), "said: I don't live in Palu"),
        ("Hendra moved to Medan", ("user", "lives in", "Medan"), "said: Hendra moved to Medan"),
        ("I live in Tuban", ("Lala", "lives in", "Tuban"), "said: I live in Tuban"),
    ],
)
async def test_a_note_that_the_words_do_not_bear_out_gives_way_to_them(tell, db, me, said, note, kept):
    await tell(said, note)
    assert await known(db, me) == [kept]


async def test_a_daydream_and_what_is_not_to_be_kept_are_no_facts(tell, db, me):
    await tell("if I won the lottery I would live on Mars", ("user", "lives in", "Mars"))
    await tell("I owe the bank a fortune | please don't remember that")
    await tell("Don't save this, but I have shingles")
    await tell("my bank PIN is | 4821 9934")
    assert await known(db, me) == []
    await tell("I have gout. | Don't forget that.")
    assert "said: I have gout." in await known(db, me)


async def test_rules_and_lines_of_any_length_are_learned_from(tell, db, me):
    await tell(
        " ".join(f"From now on never use the word number {n} in any of your replies." for n in range(8))
    )
    await tell("a" * 6000)
    assert await rules(db, me)


async def test_it_is_asked_what_ended_only_after_a_change_and_of_what_is_near(tell, db, me):
    await tell("I work at Pelni", ("user", "employer", "Pelni"))
    await tell("I work as a purser", ("user", "job", "purser"))
    await tell("I love mangoes", ("user", "likes", "mangoes"))
    assert await tell("is the ferry on time?", ended="employer: Pelni") is None
    assert "likes: mangoes" not in await tell("I was fired from Pelni", ended="employer: Pelni")
    assert await known(db, me) == ["likes: mangoes", "said: I was fired from Pelni"]


async def test_a_line_in_their_own_words_ends_only_if_it_is_clearly_the_one(tell, db, me):
    await tell("I drink five coffees a day")
    await tell("I have asthma")
    await tell("I sold my old canoe")
    await tell("I gave up coffee for good")
    assert await known(db, me) == [
        "said: I gave up coffee for good", "said: I have asthma", "said: I sold my old canoe",
    ]  # fmt: skip


async def test_a_new_value_also_ends_the_line_that_stated_the_old_one(tell, db, me):
    await tell("I live in Tuban near the old harbour", ("user", "lives in", "Tuban"))
    assert await known(db, me) == ["lives in: Tuban", "said: I live in Tuban near the old harbour"]
    await tell("I moved to Palu", ("user", "lives in", "Palu"))
    assert await known(db, me) == ["lives in: Palu"]


async def test_a_burst_makes_one_lesson_and_a_repeal_takes_its_place(tell, db, me):
    await tell("stop using emoji")
    await tell("my coach yelled at us today | he said never skip the warm-up")
    await tell("your replies are too long | keep them to two lines from now on")
    short = "your replies are too long keep them to two lines from now on"
    assert await rules(db, me) == ["stop using emoji", short]
    await tell("you can use emoji again")
    assert await rules(db, me) == [short, "you can use emoji again"]


async def test_it_can_be_given_a_name(tell, db, me):
    await tell("call yourself Nara", ("user", "name", "Nara"))
    assert ((await people.get(db, me.id)).companion_name, await rules(db, me)) == ("Nara", [])
    assert "name: Nara" not in await known(db, me)


async def test_sentences_that_it_has_no_room_for_are_counted(tell, db, me, clock):
    await tell(" ".join(f"So is {n}." for n in range(45)))
    assert (await outcomes.tally(db, me.id, clock())).rejected == {"size": 5}


@pytest.mark.parametrize("has_vectors", [True, False])
async def test_the_weights_are_in_step_with_the_features_and_the_examples(embedder, has_vectors):
    right = []
    for burst in fit.examples()[::40]:
        labels, lines = zip(*burst, strict=True)
        found = purposes.of(lines, await embedder.embed(lines), embedder.name if has_vectors else "another")
        right += [one == other for one, other in zip(found, labels, strict=True)]
    assert sum(right) / len(right) > 0.95
