"""How much is recalled for a prompt, and how it reads. Everyone here is fictional."""

import re

import pytest

from memory.recall.question import read
from memory.text import count_tokens
from tests.support.helpers import archived, briefing_for, chatted, let_time_pass, notes_in, prompt_for


def memories(told):
    return told.partition("<memories>\n")[2].partition("\n</memories>")[0]


@pytest.fixture
async def forty_lessons(memory, me, clock):
    for number in range(40):
        clock.advance(days=1)
        await archived(memory, me, f"At pottery class I glazed bowl number {number}, and it came out well")
    await let_time_pass(memory, me)


@pytest.mark.parametrize(
    ("text", "fewest", "most"),
    [
        ("what did I glaze at pottery class?", 25, 40),
        ("is pottery hard to learn?", 6, 12),
        ("off to pottery class now", 1, 5),
    ],
)
async def test_a_question_about_the_past_gets_the_most(forty_lessons, memory, me, text, fewest, most):
    assert fewest <= memories(await briefing_for(memory, me, text, 8000)).count("bowl number") <= most


async def test_evidence_fills_a_budget_that_is_too_small_for_it_all(forty_lessons, memory, me):
    prompt = await prompt_for(memory, me, "what did I glaze at pottery class?", 1500)
    assert 1200 < sum(count_tokens(turn.text) for turn in prompt) <= 1500


async def test_small_talk_is_cheap(forty_lessons, memory, me):
    prompt = await prompt_for(memory, me, "haha ok", 8000)
    assert count_tokens(notes_in(prompt[-1].text)) < 100
    assert sum(count_tokens(turn.text) for turn in prompt) < 800


async def test_a_speakers_bubbles_come_together(memory, me, clock):
    await archived(memory, me, "the laundry can wait")
    clock.advance(minutes=20)
    await archived(memory, me, "guess what", "the landlord rang", "he wants 300 more", "from June")
    await let_time_pass(memory, me)
    recalled = memories(await briefing_for(memory, me, "my landlord is here"))
    assert "User: guess what\nUser: the landlord rang\nUser: he wants 300 more\nUser: from June" in recalled
    assert "laundry" not in recalled


async def test_stretches_are_dated_and_in_order_with_their_gaps_marked(memory, me, clock):
    await chatted(memory, me, "I ordered a kayak", "Nice.", *["hm", "Mm."] * 6, "a red kayak", "Bold.")
    clock.advance(days=9, hours=2)
    await chatted(memory, me, "the kayak has come", "Enjoy.", platform="telegram")
    await let_time_pass(memory, me)
    assert re.fullmatch(
        r"\[Thursday 12 November 2026, 09:30\]\nUser: I ordered a kayak\nYou: Nice.\n…\n"
        r"User: a red kayak\nYou: Bold.\n"
        r"\[Saturday 21 November 2026, 11:30, on Telegram\]\nUser: the kayak has come\nYou: Enjoy.",
        memories(await briefing_for(memory, me, "taking the kayak out", 8000)),
    )


@pytest.mark.parametrize(
    "text",
    ["what did I do last month?", "what happened last month?", "bulan lalu gimana?", "how was my year?"],
)
async def test_a_period_and_a_vague_verb_are_enough(memory, me, text):
    await archived(memory, me, "I climbed a volcano with Nina")
    await let_time_pass(memory, me)
    assert "volcano" in memories(await briefing_for(memory, me, text, 8000))


@pytest.mark.parametrize(
    ("text", "looks_back"),
    [
        ("what should I buy before Christmas?", False),
        ("how do I glaze a bowl?", False),
        ("hari ini makan apa ya?", False),
        ("what did you say I should buy?", True),
        ("tell me everything I said about pottery", True),
        ("kenapa aku harus ke dokter bulan maret?", True),
        ("ceritain soal Wira dong", True),
    ],
)
def test_asking_for_advice_is_not_looking_back(clock, text, looks_back):
    assert read(text, clock.now).looks_back is looks_back
