"""A small model's prompt begins as the last one did, so that its server need not read that again."""

from itertools import pairwise

import pytest

from memory.models.profile import ModelProfile
from tests.fakes.model import fact
from tests.support.helpers import archived, learned, let_time_pass


@pytest.fixture(autouse=True)
def small(bot):
    vars(bot.models)["chat_profile"] = ModelProfile.for_budget(900)


def messages(prompt):
    return [message["content"] for message in prompt.body["messages"]]


async def test_minutes_and_learning_leave_the_start_as_it_was(sari, model, db, clock):
    model.notes = {"Bimo": {"facts": [fact("My dog is called Bimo", "dog", "Bimo")]}}
    await sari.ask("My dog is called Bimo")
    await learned(db)
    clock.advance(minutes=5)
    await sari.ask("ok thanks")
    first, second = map(messages, model.replies)
    assert second == [*first, "Reply 1.", "ok thanks"]
    assert first[0].endswith("between 09:00 and 09:59 (Asia/Jakarta).")


async def test_the_window_moves_in_steps_and_has_only_the_last_reply(sari, model):
    for number in range(20):
        await sari.ask(f"{number} is the number that I have got to in my counting")
    windows = [messages(prompt)[7:-1] for prompt in model.replies[1:]]  # between the examples and the message
    assert [reply for _, reply in windows] == [f"Reply {number}." for number in range(1, 20)]
    assert [not later.startswith(earlier) for (earlier, _), (later, _) in pairwise(windows)].count(True) == 3


async def test_what_is_recalled_comes_last_and_what_is_known_comes_first(sari, model, memory, me, db):
    model.notes = {"Bimo": {"facts": [fact("My dog is called Bimo", "dog", "Bimo")]}}
    await sari.ask("My dog is called Bimo")
    await learned(db)
    await archived(memory, me, "the spare key is under the mat by the door")
    await archived(memory, me, "How original!", role="assistant")
    await let_time_pass(memory, me)
    await sari.ask("where is the spare key for my dog?")
    system, *_, last = messages(model.replies[-1])
    assert "What you know about the user:\n- dog: Bimo\n" in system
    assert "<memories>" not in system
    assert "User: the spare key is under the mat" in last
    assert "dog: Bimo" not in last
    assert "How original!" not in last
    assert last.endswith("</memories>\n</notes>\n\nwhere is the spare key for my dog?")


async def test_the_examples_are_in_the_language_last_written(sari, model):
    for text in ("how are you?", "aku lagi di rumah", "ok"):
        await sari.ask(text)
    assert [messages(prompt)[1] for prompt in model.replies] == [
        "hey, I'm back",
        "halo, aku balik lagi",
        "halo, aku balik lagi",
    ]
