"""Write-back behind a small model. Everyone here is fictional."""

import dataclasses
import json

import pytest

from memory import people
from memory.learning import writeback
from memory.learning.writeback import backlog, outcomes
from memory.models.profile import ModelProfile
from tests.support.helpers import known, rules


@pytest.fixture
def tell(memory, background, model, db, me, caplog):
    """The user writes a line, and the model gives it this label and these notes."""
    small = dataclasses.replace(background, profile=ModelProfile(context_tokens=900, is_small=True))

    async def tell(text, label="fact", *notes, ended="nothing"):
        notes = [dict(zip(("who", "what", "value"), each, strict=True)) for each in notes]
        model.writeback = lambda _: json.dumps({"messages": {text: label}, "ended": ended, "notes": notes})
        await memory.add(me, "user", text)
        await backlog.make_due(db, me.id)
        assert await writeback.catch_up(small, me.id, memory.default_zone), caplog.text
        return model.writebacks[-1].body["response_format"]["json_schema"]["schema"]["properties"]

    return tell


@pytest.mark.parametrize(
    ("said", "note", "kept"),
    [
        ("I live in Tuban", ("user", "lives in", "Tuban"), "lives in: Tuban"),
        ("kucingku Ciko", ("user", "cat", "Ciko"), "cat: Ciko"),
        ("I live in Tuban", ("user", "lives in", "Porto"), "said: I live in Tuban"),
        ("knee surgery soon", ("user", "died", "surgery"), "said: knee surgery soon"),
        ("my sister lives in Tuban", ("user", "lives in", "Tuban"), "said: my sister lives in Tuban"),
        ("I live in Tuban", ("Lala", "lives in", "Tuban"), "said: I live in Tuban"),
    ],
)
async def test_a_note_that_the_words_do_not_bear_out_gives_way_to_them(tell, db, me, said, note, kept):
    await tell(said, "fact", note)
    assert await known(db, me) == [kept]


async def test_what_it_passes_over_or_is_asked_not_to_keep_is_no_fact(tell, db, me):
    await tell("I live on Mars", "neither", ("user", "lives in", "Mars"))
    await tell("don't remember this, but I am in debt")
    assert await known(db, me) == []


async def test_it_is_asked_what_ended_only_where_the_words_hint_at_that(tell, db, me):
    await tell("I work at Pelni", "fact", ("user", "employer", "Pelni"))
    await tell("I'm a purser", "fact", ("user", "job", "purser"))
    await tell("I live in Tuban", "fact", ("user", "lives in", "Tuban"))
    assert "ended" not in await tell("Pelni is busy", "neither", ended="employer: Pelni")
    asked = await tell("I got laid off", "neither", ended="employer: Pelni")
    assert asked["ended"]["enum"] == ["nothing", "employer: Pelni", "job: purser", "lives in: Tuban"]
    assert await known(db, me) == ["lives in: Tuban"]


async def test_a_new_value_also_ends_the_line_that_stated_the_old_one(tell, db, me):
    await tell("I live in Tuban near the old harbour", "fact", ("user", "lives in", "Tuban"))
    assert await known(db, me) == ["lives in: Tuban", "said: I live in Tuban near the old harbour"]
    await tell("I moved to Palu", "fact", ("user", "lives in", "Palu"))
    assert await known(db, me) == ["lives in: Palu"]


async def test_a_lesson_takes_a_plain_command_or_both_its_label_and_a_cue(tell, db, me):
    await tell("stop using emoji", "neither")
    await tell("kita udahan", "instruction")
    await tell("never walk alone, they say", "neither")
    await tell("be gentle with me", "instruction")
    assert await rules(db, me) == ["stop using emoji", "be gentle with me"]
    await tell("you can use emoji again", "instruction")
    assert await rules(db, me) == ["be gentle with me", "you can use emoji again"]


async def test_it_can_be_given_a_name(tell, db, me):
    await tell("call yourself Nara", "instruction", ("BOT", "name", "Nara"))
    assert ((await people.get(db, me.id)).companion_name, await rules(db, me)) == ("Nara", [])


async def test_sentences_that_it_has_no_room_for_are_counted(tell, db, me, clock):
    await tell(" ".join(f"This is sentence {n}." for n in range(25)))
    assert (await outcomes.tally(db, me.id, clock())).rejected == {"size": 5}
