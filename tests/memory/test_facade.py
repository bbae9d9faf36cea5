import ast
import asyncio
import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from memory import ChatTurn, KenangError, ModelFailed, OpenAIModel
from memory.database import leases
from tests.fakes.model import KEY, NAME, fact, lesson
from tests.support.helpers import dump

EXAMPLES = re.findall(
    r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/library.md").read_text(), re.DOTALL
)


async def test_the_manuals_bot_has_all_four_layers_in_twenty_lines(tmp_path, embedder, model):
    assert len(EXAMPLES[0].splitlines()) <= 20
    example = EXAMPLES[0].replace(
        '"http://localhost:11434/v1", "gemma3", api_key=None', f"{model.url!r}, {NAME!r}, api_key={KEY!r}"
    )
    model.notes = {
        "Bimo": {"facts": [fact("my dog is Bimo", "dog", "Bimo")], "feelings": ["stressed"]},
        "emoji": {"lessons": [lesson("stop using emoji", "No emoji.", importance=5)]},
    }
    said = "my dog is Bimo\nstop using emoji\nwho is my dog?\n"
    printed = await asyncio.to_thread(
        subprocess.check_output, [sys.executable, "-c", example], input=said, cwd=tmp_path, text=True
    )
    *replies, layers = printed.splitlines()
    assert replies == ["Reply 1.", "Reply 2.", "Reply 3."]
    assert all(each in layers for each in ("value='Bimo'", "rule='No emoji.'", "State("))
    prompt = str(model.replies[-1])
    assert all(each in prompt for each in ("stop using emoji", "dog: Bimo", "No emoji.", "been stressed"))


async def test_the_manuals_second_example_adds_the_past_and_forgets(memory, me, db, capsys):
    code = compile(EXAMPLES[1], "library.md", "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    await eval(code, {"memory": memory, "me": me, "datetime": datetime})
    assert "The spare key is with Dewi." in capsys.readouterr().out
    assert "spare" not in await dump(db)
    [hit] = await memory.recall(me, "Bimo")
    assert hit.message.at.isoformat() == "2024-05-01T02:30:00+00:00"


async def test_the_past_takes_its_place_in_time_whenever_it_is_added(memory, me, model, chat_model, tell):
    await tell("I live in Jakarta", fact("I live in Jakarta", "lives in", "Jakarta"), feelings=["stressed"])
    model.notes = {
        "": {"facts": [fact("I live in Bandung", "lives in", "Bandung")], "feelings": ["stressed"]}
    }
    await memory.add(me, "user", "I live in Bandung", at=datetime(2020, 1, 1, tzinfo=UTC))
    assert await memory.learn(me, chat_model)
    assert [[each.value for each in await memory.facts(me, past=past)] for past in (False, True)] == [
        ["Jakarta"], ["Bandung"],
    ]  # fmt: skip
    assert (await memory.state(me)).channels["stress"] == pytest.approx(0.44)
    with pytest.raises(KenangError, match="in the future"):
        await memory.add(me, "user", "hello", at=datetime(2100, 1, 1, tzinfo=UTC))


async def test_a_note_is_a_fact_at_once_unless_it_cannot_be_kept(memory, me):
    assert [await memory.remember(me, " Gate\n4 ")] == await memory.facts(me)
    for text, cause in (
        ("", "empty"),
        ("x" * 301, "300 characters"),
        ("my password is hunter2!x", "password"),
    ):
        with pytest.raises(KenangError, match=cause):
            await memory.remember(me, text)


async def test_the_ready_models_errors_name_its_arguments(model):
    with pytest.raises(KenangError, match="base_url"):
        OpenAIModel("localhost:11434", NAME)
    async with OpenAIModel(model.url, NAME, api_key="wrong") as refused:
        with pytest.raises(ModelFailed, match="check `api_key`"):
            await refused.reply([ChatTurn(role="user", text="Hi")])


async def test_misuse_is_explained_and_learning_says_whether_it_worked(memory, me, model, chat_model):
    said = await memory.add(me, "user", "My dog is called Bimo.")
    with pytest.raises(KenangError, match="one of user, assistant, other"):
        await memory.add(me, "system", "Be brief.")
    for asked, tokens in (([], 1000), ([said], 10)):
        with pytest.raises(KenangError, match="400 tokens"):
            await memory.context(me, asked, tokens=tokens)
    working, model.writeback = model.writeback, lambda _: "junk"
    assert await memory.learn(me, chat_model) is False
    model.writeback = working
    model.notes = {"Bimo": {"facts": [fact("My dog is called Bimo", "dog", "Bimo")]}}
    assert await memory.learn(me, chat_model) is True
    assert [each.value for each in await memory.facts(me)] == ["Bimo"]


async def test_learning_that_is_broken_off_says_that_some_is_left(memory, me, db, chat_model):
    class Interrupted:
        async def extract(self, turns, schema):
            await leases.revoke(db, me.id)
            return await chat_model.extract(turns, schema)

    await memory.add(me, "user", "My dog is called Bimo.")
    assert await memory.learn(me, Interrupted()) is False


async def test_a_lesson_can_be_forgotten_and_is_never_taken_for_a_fact(memory, me, tell):
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("no emoji please", after="🎉", lessons=[lesson("no emoji please", "No emoji.")])
    [taught] = await memory.lessons(me)
    with pytest.raises(KenangError, match="not a Lesson"):
        await memory.retire(me, taught)
    await memory.forget(me, await memory.preview(me, taught))
    assert (await memory.lessons(me), [each.value for each in await memory.facts(me)]) == ([], ["tea"])
    with pytest.raises(KenangError, match="must be a datetime"):
        await memory.add(me, "user", "hello", at="2020-01-01")


async def test_a_recalls_time_with_no_zone_is_in_the_persons(memory, me):
    for day in (1, 2):
        await memory.add(me, "user", f"I ate dish {day}", at=datetime(2024, 5, day, 12))  # noqa: DTZ001
    hits = await memory.recall(me, "what did I eat yesterday?", at=datetime(2024, 5, 2, 23))  # noqa: DTZ001
    assert hits[0].message.text == "I ate dish 1"
    with pytest.raises(KenangError, match="must be a datetime, not a str"):
        await memory.recall(me, "dish", at="2024-05-02")
    with pytest.raises(KenangError, match="out of range"):
        await memory.recall(me, "dish", at=datetime.max.replace(tzinfo=UTC))


async def test_only_a_previews_items_can_be_kept(memory, me):
    said = await memory.add(me, "user", "Zorro called.")
    [item] = (await memory.preview(me, "Zorro")).items
    assert not (await memory.preview(me, "Zorro", keep=[item])).items
    for keep in ([said], "Zorro", item):
        with pytest.raises(KenangError, match="preview's `items`"):
            await memory.preview(me, "Zorro", keep=keep)


async def test_a_note_of_signs_alone_is_a_note_of_its_own(memory, me):
    texts = ["Knows C", "!!!", "...", "@"]
    assert [(await memory.remember(me, each)).value for each in texts] == texts
    assert sorted(each.quote for each in await memory.facts(me)) == sorted(texts)


async def test_a_note_that_an_earlier_release_keyed_is_known_when_it_is_repeated(memory, me, db):
    await memory.remember(me, "I know C++")
    await db.execute(
        "UPDATE statements SET value_key = 'c know ++'; UPDATE claims SET value_key = 'c know ++'"
    )
    await memory.remember(me, "I know C++")
    [note] = await memory.facts(me)
    await memory.retire(me, note)
    assert await memory.facts(me) == []


async def test_a_preview_erases_only_for_its_own_person(memory, me, db):
    budi = await memory.person("Budi")
    for person in (me, budi):
        await memory.add(person, "user", "The spare key is in the car.")
    for wrong in (await memory.preview(me, "spare key"), "spare key"):
        with pytest.raises(KenangError, match="made for them"):
            await memory.forget(budi, wrong)
    assert await db.fetchval("SELECT count(*) FROM messages") == 2


async def test_learning_is_not_done_while_a_failure_waits(memory, me, model, chat_model, db):
    await memory.add(me, "user", "I live in Bandung now")
    async with OpenAIModel(model.url, "no such model", api_key=KEY) as wrong:
        for _ in range(3):
            assert not await memory.learn(me, wrong)
    assert not await memory.learn(me, chat_model)
    await db.execute("UPDATE unlearned SET due_at = now()")
    assert await memory.learn(me, chat_model)
