"""Trouble that nobody would otherwise notice reaches the owner."""

import shutil
from types import SimpleNamespace

from bot.server import monitoring
from tests.fakes.chat import until
from tests.support.helpers import emptied


async def test_the_owner_hears_once_of_a_failed_backup_a_full_disk_and_stalled_learning(
    bot, sari, db, me, monkeypatch, clock
):
    await sari.ask("hello")
    clock.advance(days=1)
    shutil.rmtree(bot.settings.backups, ignore_errors=True)
    bot.settings.backups.write_text("not a folder")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    await db.execute(
        """
        INSERT INTO unlearned SELECT max(id), $1, now(), 'live', 5, 'infinity'
        FROM messages
        """,
        me.id,
    )
    for _ in range(2):
        await monitoring.back_up_overnight(bot.memory, bot.settings)
        await monitoring.check_disk(bot.memory, bot.settings)
        await monitoring.check_learning(bot.memory)
    await emptied(db, "outbox")
    told = [each.text for each in sari.received[1:]]
    assert [text[:20] for text in told] == [
        "The nightly backup f",
        "The server's disk is",
        "I keep failing to le",
    ]
    await sari.say("/status")
    await until(lambda: len(sari.received) == 5, "the status")
    assert all(text in sari.received[-1].text for text in told)


async def test_a_revoked_token_is_reported_on_the_other_platform_which_carries_on(sari, telegram, discord):
    on_discord = discord.user(4)
    await on_discord.ask("hello")
    await sari.ask("hello")
    telegram.token = "revoked"
    telegram.push(poll={})
    told = (await on_discord.next_message()).text
    assert told.startswith(
        "I am not getting messages from Telegram. Telegram no longer accepts the bot token"
    )
    assert (await on_discord.ask("still there?")).startswith("Reply")
