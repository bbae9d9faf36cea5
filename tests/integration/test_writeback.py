"""The model proposes, and code decides."""

import json

import pytest

from memory import claims, consolidation, lessons, state
from memory.channels import BASELINE
from memory.claims import Fact
from memory.database.connection import transaction
from tests.support.fake_model import error, fact, lesson
from tests.support.helpers import archived


@pytest.fixture
def tell(memory, me, model, chat_model):
    async def tell(text, **proposal):
        model.notes = {text: proposal}
        message = await memory.add(me, "user", text)
        await memory.learn(me, chat_model)
        return message

    return tell


async def known(db, person):
    return sorted(claim.wording for claim in await claims.current(db, person.id, 100))


async def test_a_claim_keeps_the_users_own_words(tell, db, me):
    await tell("Oh, and My dog's called  Bimo!", facts=[fact("my dog’s called bimo.", "Dog_name", "Bimo")])
    [claim] = await claims.current(db, me.id, 10)
    assert (claim.wording, claim.quote) == ("dog name: Bimo", "My dog's called  Bimo")


@pytest.mark.parametrize(
    ("said", "proposed"),
    [
        ("lol ok", fact("I just moved to Porto", "lives in", "Porto")),
        ("lol ok", fact("lol ok", "lives in", "Porto")),
        ("lol ok", fact("", "likes", "ok")),
        ("I have a cardiologist", fact("I have a car", "vehicle", "car")),
        ("sure", fact("You like tea", "likes", "tea")),
        ("do I live in Porto?", fact("I live in Porto", "lives in", "Porto")),
    ],
    ids=[
        "invented quote",
        "value not in the quote",
        "no quote",
        "half a word",
        "the bot's words",
        "a question",
    ],
)
async def test_what_the_user_did_not_state_is_not_a_claim(tell, memory, db, me, said, proposed):
    await memory.add(me, "assistant", "You like tea")
    await tell(said, facts=[proposed])
    assert await known(db, me) == []
    assert await db.fetchval("SELECT count(*) FROM unlearned") == 0


async def test_a_repeat_strengthens_a_new_value_closes_and_a_second_dog_adds(tell, db, me):
    await tell("I live in Bandung", facts=[fact("I live in Bandung", "lives in", "Bandung")])
    await tell("here in bandung", facts=[fact("here in bandung", "lives in", "bandung")])
    [claim] = await claims.current(db, me.id, 10)
    assert claim.confidence == pytest.approx(0.91)

    moved = await tell("I moved to Jakarta", facts=[fact("I moved to Jakarta", "lives in", "Jakarta")])
    for dog in ("Bimo", "Kopi"):
        await tell(f"my dog {dog}", facts=[fact(f"my dog {dog}", "dog", dog)])
    assert await known(db, me) == ["dog: Bimo", "dog: Kopi", "lives in: Jakarta"]
    assert await db.fetchval("SELECT valid_until FROM claims WHERE value = 'Bandung'") == moved.at


async def test_statements_take_their_place_in_time_whenever_they_are_processed(memory, db, me):
    cities = ["Bandung", "Jakarta", "Bandung"]
    messages = await db.fetch(
        "SELECT id, at FROM messages WHERE id = ANY($1) ORDER BY id", await archived(memory, me, *cities)
    )
    async with transaction(db) as connection:
        for index in (0, 2, 1):
            stated = Fact(
                type="identity",
                subject="user",
                attribute="lives in",
                value=cities[index],
                quote=cities[index],
            )
            await claims.record(
                connection, me.id, stated, message_id=messages[index]["id"], at=messages[index]["at"]
            )
    timeline = await db.fetch("SELECT value, valid_until IS NULL FROM claims ORDER BY valid_from")
    assert list(map(tuple, timeline)) == [("Bandung", False), ("Jakarta", False), ("Bandung", True)]


async def test_a_lesson_keeps_both_messages_and_grows_when_repeated(tell, memory, db, me):
    mistake = await memory.add(me, "assistant", "Hi there 🎉")
    correction = await tell(
        "stop using emoji", lessons=[lesson("stop using emoji", "No emoji.", importance=2)]
    )
    assert tuple(await db.fetchrow("SELECT mistake_id, message_id FROM lesson_sources")) == (
        mistake.id,
        correction.id,
    )
    await tell("I said no emoji", lessons=[lesson("no emoji", "no emoji", importance=2)])
    [learned] = await lessons.in_force(db, me.id)
    assert (learned.importance, learned.pinned) == (3, True)


async def test_one_bad_item_does_not_cost_the_others(tell, model, db, me):
    items = [fact("I am Sari", "name", "Sari"), {"quote": 1}, fact("I am Sari", "name", "Sari " * 999), "x"]
    model.writeback = lambda _: f"Sure!\n```json\n{json.dumps({'facts': items, 'feelings': ['smug']})}\n```"
    await tell("I am Sari")
    assert await known(db, me) == ["name: Sari"]


@pytest.mark.parametrize(
    "answer", ["I cannot do that", '{"facts": [{"quote": "I am', None], ids=["prose", "cut off", "401"]
)
async def test_a_failure_changes_nothing_and_is_tried_again(
    tell, memory, model, chat_model, db, me, clock, answer
):
    working = model.writeback
    model.writeback = lambda _: answer or error(401, "No")
    await tell("I am Sari", facts=[fact("I am Sari", "name", "Sari")], feelings=["sad"])
    assert await known(db, me) == []
    assert (await state.read(db, me.id, clock())).levels == BASELINE

    model.writeback = working
    await db.execute("UPDATE unlearned SET due_at = now()")
    await memory.learn(me, chat_model)
    assert await known(db, me) == ["name: Sari"]


async def test_the_decay_job_changes_nothing_that_can_be_seen(tell, db, me, clock):
    await tell("so much to do", feelings=["stressed"])
    clock.advance(days=2)
    now = clock()
    before = await state.read(db, me.id, now)
    assert before.levels[2] == pytest.approx(0.2 + 0.24 / 2)
    await state.decay(db, now)
    assert await db.fetchval("SELECT levels FROM state") == pytest.approx(before.levels)
    assert (await state.read(db, me.id, now)).levels == pytest.approx(before.levels)


async def test_consolidation_folds_synonyms_once_a_night(tell, memory, db, me, clock):
    await tell("I work as a nurse", facts=[fact("I work as a nurse", "occupation", "nurse")])
    await tell("my job: nurse", facts=[fact("my job: nurse", "job", "a nurse")])
    await tell("I fear every nurse", facts=[fact("I fear every nurse", "phobia", "nurse")])
    await consolidation.consolidate(db, memory.embedder, me.id, clock())
    assert await known(db, me) == ["job: nurse", "phobia: nurse"]
    assert await db.fetchval("SELECT count(*) FROM claim_sources") == 3

    clock.advance(hours=17)  # 02:30 in Jakarta
    assert await consolidation.people_due(db, clock(), memory.default_zone) == []
    clock.advance(hours=1)
    assert await consolidation.people_due(db, clock(), memory.default_zone) == [me.id]
