"""What each field of a profile changes in the requests that a model gets."""

from dataclasses import replace

import pytest

from bot import models
from bot.settings import sources
from memory import ChatTurn, people, prompts
from tests.fakes.model import KEY, NAME, error
from tests.support import files
from tests.support.helpers import archived, chatted, learned


@pytest.fixture
def declare(bot):
    def declare(name, **fields):
        vars(bot.models)[name] = replace(getattr(bot.models, name), **fields)

    return declare


async def test_tools_and_persona_follow_the_profile_and_not_the_budget(sari, model, declare):
    for is_small, has_tools in ((False, True), (False, False), (True, True), (True, False)):
        declare("chat_profile", context_tokens=4000, is_small=is_small, has_tools=has_tools)
        await sari.ask("how are you?")
        assert ("tools" in model.replies[-1].body) == has_tools
        assert model.replies[-1].system.startswith(prompts.text("persona_brief" if is_small else "persona"))


async def test_without_vision_no_picture_is_sent_and_the_photo_is_kept(sari, model, db, declare):
    declare("chat_profile", has_vision=False)
    assert "can't see" in await sari.upload("a.jpg", files.jpeg(), "look at Bimo")
    assert (await sari.next_message()).text == "Reply 1."
    assert (model.photos, model.replies[0].images) == ([], [])
    assert await db.fetchval("SELECT count(*) FROM media") == 1


async def test_write_back_is_cut_down_by_its_own_profile(sari, model, db, declare):
    for is_small in (False, True):
        declare("chat_profile", is_small=not is_small)
        declare("writeback_profile", is_small=is_small)
        await sari.ask("I love jazz")
        await learned(db)
    assert [each.system for each in model.writebacks] == [
        prompts.text("writeback"),
        prompts.text("writeback_small"),
    ]


async def test_an_overflow_shrinks_the_memory_and_never_the_persona(sari, model, memory, me):
    await archived(memory, me, *[f"note {number} on the garden " * 12 for number in range(40)])
    room = len(prompts.text("persona") + prompts.text("ground_rules")) + 50
    model.reply = lambda prompt: (
        error(400, "maximum context length") if len(prompt.everything) > room else "Fine."
    )
    assert await sari.ask("how is the garden?") == "Fine."
    sizes = [len(prompt.everything) for prompt in model.replies]
    assert (len(sizes), sizes) == (4, sorted(sizes, reverse=True))
    for prompt in model.replies:
        assert prompt.system.startswith(f"{prompts.text('persona')}\n{prompts.text('ground_rules')}")
        assert prompt.last.endswith("how is the garden?")


@pytest.mark.parametrize("room", ["for the full wording", "for the brief wording"])
async def test_the_smallest_prompts_keep_the_owners_character_and_the_persons_own(
    bot, sari, model, db, me, room
):
    (bot.settings.home / "persona.md").write_text("You are a lighthouse keeper.")
    await people.set_persona(db, me.id, name="Nara", manner="dry")
    rules = prompts.text("ground_rules" if room == "for the full wording" else "ground_rules_brief")

    def reply(prompt):
        fits = rules in prompt.system and (len(prompt.turns) == 1 or room == "for the brief wording")
        return "Fine." if fits else error(400, "maximum context length")

    await sari.ask("hello")
    model.reply = reply
    assert await sari.ask("how is the garden?") == "Fine."
    for prompt in model.replies:
        assert all(words in prompt.system for words in ("lighthouse keeper", "Nara", "dry"))


@pytest.mark.parametrize(("profile", "is_sent"), [("", True), ("no-structured-output", False)])
async def test_the_schema_is_sent_only_with_structured_output(model, profile, is_sent):
    values = {"llm_base_url": model.url, "llm_api_key": KEY, "llm_model": NAME, "writeback_profile": profile}
    async with models.open_models(sources.parse(values)) as opened:
        await opened.writeback.extract([ChatTurn(role="user", text="Hi")], {"type": "object"})
    assert ("response_format" in model.replies[0].body) == is_sent


async def test_relearning_batches_by_the_write_back_profile(kenang, memory, me):
    await chatted(memory, me, *[f"I love song {number}" for number in range(24)])
    chat_is_small = {"KENANG_CONTEXT_TOKENS": "800", "KENANG_WRITEBACK_MODEL": "big"}
    assert (
        "in about 2 calls"
        in (
            await kenang(
                "relearn", stdin="n\n", KENANG_WRITEBACK_PROFILE="small", KENANG_CONTEXT_TOKENS="8000"
            )
        ).err
    )
    large = await kenang("relearn", stdin="n\n", KENANG_WRITEBACK_CONTEXT_TOKENS="8000", **chat_is_small)
    assert "in about 1 call " in large.err
