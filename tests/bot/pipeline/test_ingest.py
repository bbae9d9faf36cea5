"""What people really send: bursts, edits, replies, floods, and messages while the bot is away."""

import asyncio

import pytest

from bot.pipeline import ingest
from bot.platforms.discord import Discord
from bot.server import hosting
from bot.services.private_talk import end_idle
from memory.archive import private
from tests.fakes.chat import until
from tests.fakes.model import fact
from tests.support import files
from tests.support.helpers import dump, emptied, eventually, known, learned
from tests.support.serving import serving


@pytest.fixture
def serve(memory, chat_model, telegram, discord, tmp_path):
    return lambda **settings: serving(memory, chat_model, telegram, discord, tmp_path, **settings)


@pytest.fixture(params=["telegram", "discord"])
def owner(request, telegram, discord):
    return telegram.user(1) if request.param == "telegram" else discord.user(4)


async def test_a_burst_or_an_album_gets_one_reply(serve, owner, model, db):
    async with serve(burst_seconds=0.8):
        await owner.say("look")
        for caption in ("our trip", "", ""):
            await asyncio.sleep(0.1)
            await owner.send_file("a.jpg", files.jpeg(), caption)
        assert (await owner.next_message()).text == "Reply 1."
        await emptied(db, "inbox", "outbox")
    assert ([len(each.images) for each in model.replies], len(owner.received)) == ([3], 1)


async def test_an_edit_changes_the_memory_keeps_the_earlier_text_and_is_not_answered(
    bot, owner, model, db, me
):
    model.notes = {city: {"facts": [fact(f"live in {city}", "lives in", city)]} for city in ("Solo", "Bogor")}
    sent = await owner.say("I live in Solo")
    await owner.next_message()
    await learned(db)
    await owner.edit(sent, "I live in Bogor")
    assert "Bogor" in await owner.ask("/search Bogor")
    await learned(db)
    assert await known(db, me) == ["lives in: Bogor"]
    assert await db.fetchval("SELECT text FROM earlier_texts") == "I live in Solo"
    assert await db.fetchval("SELECT count(*) FROM term_counts WHERE term = 'solo'") == 0
    assert len(model.replies) == 1

    await owner.ask("/forget solo")
    await owner.ask("/confirm")
    assert await known(db, me) == ["lives in: Bogor"]
    await emptied(db, "outbox")
    assert "solo" not in (await dump(db)).lower()


async def test_a_message_deleted_on_discord_is_erased(bot, discord, model, db, me):
    model.notes = {"Zorro": {"facts": [fact("I love Zorro", "likes", "Zorro")]}}
    user = discord.user(4)
    sent = await user.say("I love Zorro")
    await user.next_message()
    await user.reply(sent, "I mean it")
    await user.next_message()
    await learned(db)
    await user.delete(sent)
    assert "don't know anything" in await user.ask("/memory")
    assert "zorro" not in (await dump(db)).lower()


async def test_a_reply_brings_what_it_quotes_which_is_no_evidence(bot, owner, model, db, me):
    model.notes = {"": {"facts": [fact("I live in Oz", "lives in", "Oz")]}}
    forwarded = await owner.say("I live in Oz", forwarded=owner.service.name == "telegram")
    await owner.next_message()
    await learned(db)
    before = await db.fetchval("SELECT count(*) FROM statements")
    await owner.reply(forwarded, "is this a real place")
    await owner.next_message()
    await learned(db)
    assert model.replies[-1].last == '(In reply to "I live in Oz") is this a real place'
    assert await db.fetchval("SELECT count(*) FROM statements") == before


async def test_what_came_during_downtime_is_answered_once_and_in_order(
    serve, owner, discord, model, db, clock
):
    async with serve():
        await owner.ask("before")
        await eventually(lambda: db.fetchval("SELECT count(heard_at) = 2 FROM platforms"))
    newcomer = discord.user(3)  # allowed in, and never seen
    for number in range(105):  # more than a page of history
        clock.advance(seconds=1)
        await owner.say(f"away {number}")
    await newcomer.say("first contact")
    for _ in range(2):
        async with serve():
            await owner.ask("/threads")
            await until(lambda: newcomer.received, "an answer to the newcomer")
            await until(lambda: any("Our recent" in each.text for each in owner.received), "the command")
            await emptied(db, "inbox", "outbox")
    texts = [row[0] for row in await db.fetch("SELECT text FROM messages WHERE role = 'user' ORDER BY id")]
    assert [text for text in texts if text != "first contact"] == [
        "before",
        *(f"away {n}" for n in range(105)),
    ]
    assert (texts.count("first contact"), len(newcomer.received)) == (1, 1)
    assert any(each.last.endswith("away 104") for each in model.replies)


async def test_after_more_than_a_day_away_telegram_users_are_told_once(serve, telegram, discord, db, clock):
    sari, on_discord = telegram.user(1), discord.user(4)
    for hours in (0, 23, 25, 1):
        clock.advance(hours=hours)
        async with serve():
            await sari.ask("/help")
            await on_discord.ask("/help")
            await emptied(db, "inbox", "outbox")
    assert [
        sum("away for more than 24 hours" in each.text for each in user.received)
        for user in (sari, on_discord)
    ] == [1, 0]


async def test_a_poisonous_message_does_not_block_the_rest(sari, budi, monkeypatch):
    detect = ingest.languages.detect
    monkeypatch.setattr(ingest.languages, "detect", lambda text: 1 / 0 if text == "poison" else detect(text))
    await sari.say("poison")
    assert await budi.ask("hello") == "Reply 1."
    assert "couldn't store" in (await sari.next_message()).text


async def test_a_flood_is_refused_once_and_passes(sari, db, clock):
    for number in range(ingest.RATE.allowance + 5):
        await sari.say(f"flood {number}")
    await until(lambda: not sari.service.unconfirmed, "the flood to be taken in")
    clock.advance(minutes=2)
    await sari.say("calm")
    await until(lambda: not sari.service.unconfirmed, "one more")
    await emptied(db, "inbox", "outbox")
    assert await db.fetchval("SELECT count(*) FROM messages WHERE role = 'user'") == 121
    assert sum("over 120 messages in a minute" in each.text for each in sari.received) == 1


async def test_a_crash_loop_cannot_spend_discords_logins(bot, discord, db, clock):
    await db.execute("UPDATE rations SET used = $1 WHERE name = 'logins'", hosting.LOGINS.allowance)
    again = Discord(*discord.env.values())
    await again.connect()
    receiving = asyncio.create_task(
        again.receive(hosting.PlatformHost(bot.memory, again, bot.settings.allow))
    )
    await emptied(db, "(SELECT WHERE NOT EXISTS (SELECT FROM troubles)) untroubled")
    receiving.cancel()
    await asyncio.wait([receiving])
    await again.close()
    assert discord.gateway.identify_count == 1
    assert hosting.LOGINS.allowance * 24 < 1000


async def test_what_was_sent_off_the_record_stays_so_however_late_it_comes(serve, owner, db, clock):
    async with serve():
        await owner.ask("/private")
    clock.advance(hours=10)
    await owner.say("about Zorro")
    clock.advance(hours=20)
    await private.erase_idle(db, clock(), spare=[])
    async with serve() as bot:
        await until(lambda: any(each.text == "Reply 1." for each in owner.received), "an answer")
        await end_idle(bot.pool, bot.memory.clock())
        await emptied(db, "outbox")
    assert "zorro" not in (await dump(db)).lower()


async def test_one_unreadable_discord_chat_holds_up_no_other(serve, discord):
    async with serve():
        await discord.user(3).ask("hello")
    discord.unreadable.add(discord.user(3).address)
    async with serve():
        await discord.user(3).say("waiting")
        assert await discord.user(4).ask("hello") == "Reply 2."
        discord.unreadable.clear()
        assert (await discord.user(3).next_message()).text == "Reply 3."
