"""The list of sections, and the budget that they share."""

from dataclasses import replace

import pytest

from memory import context, prompts
from memory.companion import projects
from memory.context import sections
from memory.context.sections import SECTIONS, Part, Priority
from memory.context.traces import Trace
from memory.models.profile import ModelProfile
from memory.text import count_tokens
from tests.support.helpers import archived, briefing, prompt_for


@pytest.fixture
async def request_(memory, me):
    await archived(memory, me, *[f"note {number} on the garden " * 12 for number in range(30)])
    return context.PromptRequest(
        person=me,
        asked=[await memory.add(me, "user", "how is the garden?")],
        now=memory.clock(),
        zone=memory.default_zone,
        profile=ModelProfile(context_tokens=3000),
        tokens=3000,
    )


async def test_a_section_is_one_function_and_one_entry(memory, request_, monkeypatch):
    def weather(request, found, budget):
        return Part(budget.spend("It is raining."), shown=Trace(claim_ids=[7]))

    layout = replace(SECTIONS, notes=[*SECTIONS.notes, (weather, Priority.MEMORY)])
    monkeypatch.setattr(sections, "SECTIONS", layout)
    prompt = await context.build(memory.pool, memory.embedder, request_)
    assert briefing(prompt.turns).endswith("(Asia/Jakarta).\n\nIt is raining.")
    assert prompt.trace.claim_ids == [7]


@pytest.mark.parametrize("character", [None, "You are an old sea captain. " * 500])
async def test_the_smallest_budget_holds_the_full_persona_and_the_question(
    memory, me, db, request_, character
):
    await projects.enter(db, me.id, await projects.create(db, me.id, "Garden"), memory.clock())
    await projects.pin(db, me.id, await projects.active(db, me.id), "Use Latin names. " * 80)
    request = replace(
        request_, person=replace(me, companion_name="🌱" * 40, manner="🌱" * 300), character=character
    )
    while (smaller := context.smaller(request)).with_memory:
        request = smaller
    turns = (await context.build(memory.pool, memory.embedder, request)).turns
    assert sum(count_tokens(turn.text) for turn in turns) <= request.tokens
    assert prompts.text("ground_rules") in turns[0].text
    assert turns[-1].text.endswith("how is the garden?")


async def test_with_no_model_to_go_by_the_budget_chooses_the_persona(memory, me):
    for tokens, name in ((1000, "persona_brief"), (1001, "persona")):
        assert (await prompt_for(memory, me, "hi", tokens))[0].text.startswith(prompts.text(name))
