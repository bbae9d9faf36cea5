"""/private. Everyone here is fictional."""

from bot.services.private_talk import end_idle
from tests.fakes.model import fact
from tests.support.helpers import learned, settled_dump


async def test_private_talk_has_memory_and_leaves_none(sari, discord, model, db):
    model.notes = {"Solo": {"facts": [fact("I live in Solo", "lives in", "Solo")]}}
    await sari.ask("I live in Solo")
    await learned(db)
    await sari.say("/private")
    await sari.say("I owe Zorro money")  # before the command has had its turn
    assert "provider of my language model still see it" in (await sari.next_message()).text
    await sari.next_message()
    await discord.user(4).ask("what should I tell Zorro?")
    assert [text for _, text in model.replies[-1].turns] == [
        "I live in Solo", "Reply 1.", "I owe Zorro money", "Reply 2.", "what should I tell Zorro?",
    ]  # fmt: skip
    assert "lives in: Solo" in model.replies[-1].briefing
    assert "Zorro" not in await sari.ask("/search Zorro")
    assert "haven't kept" in await sari.ask("/remember Zorro is my banker")

    await sari.say("and Zorro is angry")
    await sari.say("/private")
    await sari.say("nice weather")
    assert "back on the record" in [(await sari.next_message()).text for _ in range(3)][1]
    assert "Zorro" not in model.replies[-1].everything
    assert "zorro" not in await settled_dump(db)
    assert "Zorro" not in str(model.writebacks)


async def test_private_talk_is_erased_after_a_days_silence_and_the_person_is_told(bot, sari, db, clock):
    await sari.ask("/private")
    await sari.ask("about Zorro")
    clock.advance(hours=23)
    await end_idle(bot.pool, bot.memory.clock())
    assert "zorro" in await settled_dump(db)
    clock.advance(hours=2)
    await end_idle(bot.pool, bot.memory.clock())
    assert "back on the record" in (await sari.next_message()).text
    assert "zorro" not in await settled_dump(db)
