"""Each model's profile, from its server and the settings."""

from dataclasses import replace

import pytest

from bot.settings import profiles, sources
from memory import KenangError
from memory.models.profile import ModelProfile

OWN = {"llm_base_url": "http://localhost:11434/v1", "llm_model": "chatty"}
HOSTED = {"llm_base_url": "https://models.example/v1", "llm_model": "chatty"}
SMALL = {"is_small": True, "has_tools": False}
BLIND = {"has_vision": False}


@pytest.mark.parametrize(
    ("values", "tokens", "fields"),
    [
        ({}, 900, SMALL | BLIND),
        (OWN, 3000, {}),
        (HOSTED, 8000, {}),
        (HOSTED | {"context_tokens": "1000"}, 1000, SMALL),
        (HOSTED | {"context_tokens": "1001"}, 1001, {}),
        (HOSTED | {"writeback_model": "chatty", "context_tokens": "800"}, 800, SMALL),
        ({"llm_model": "mine.gguf"}, 900, SMALL | BLIND),
        ({"llm_model": "mine.gguf", "context_tokens": "3000"}, 3000, BLIND),
        ({"llm_model": "mine.gguf", "llm_profile": "able"}, 1000, BLIND),
        (OWN | {"llm_profile": "small"}, 3000, SMALL),
        (OWN | {"llm_profile": "Tools, small"}, 3000, {"is_small": True}),
        (OWN | {"llm_profile": "no-tools,no-vision"}, 3000, BLIND | {"has_tools": False}),
        (OWN | {"llm_profile": "no-structured-output"}, 3000, {"has_structured_output": False}),
    ],
)
def test_one_model_has_one_profile_for_chat_and_for_write_back(values, tokens, fields):
    settings, expected = sources.parse(values), ModelProfile(context_tokens=tokens, **fields)
    assert (profiles.chat(settings), profiles.writeback(settings)) == (expected, expected)


def test_raising_the_built_in_models_budget_changes_nothing_else():
    raised = profiles.chat(sources.parse({"context_tokens": "4000"}))
    assert raised == ModelProfile(context_tokens=4000, is_small=True, has_tools=False, has_vision=False)


def test_a_separate_write_back_model_is_not_judged_by_the_chat_models_settings():
    values = HOSTED | {
        "writeback_model": "big",
        "context_tokens": "800",
        "llm_profile": "no-structured-output",
    }
    assert profiles.writeback(sources.parse(values)) == ModelProfile(context_tokens=8000)


@pytest.mark.parametrize("model", ["", "other"])
def test_the_write_back_settings_leave_the_chat_model_alone(model):
    own = {"writeback_context_tokens": "2000", "writeback_profile": "small,no-structured-output"}
    settings, chat = sources.parse(OWN | own | {"writeback_model": model}), ModelProfile(context_tokens=3000)
    assert profiles.chat(settings) == chat
    assert profiles.writeback(settings) == replace(
        chat, context_tokens=2000, has_structured_output=False, **SMALL
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"llm_profile": "huge"}, "KENANG_LLM_PROFILE cannot be read at “huge”: choose from small, able,"),
        ({"llm_profile": "tools,no-tools"}, "KENANG_LLM_PROFILE has both tools and no-tools"),
        ({"writeback_profile": "vision"}, "KENANG_WRITEBACK_PROFILE cannot be read at “vision”"),
        ({"llm_profile": "able", "context_tokens": "999"}, "needs 1000 tokens or more"),
    ],
)
def test_a_profile_that_cannot_hold_is_refused(values, message):
    with pytest.raises(KenangError, match=message):
        sources.parse(values)
