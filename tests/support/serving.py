"""The whole server, in the test's process."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from bot import models, server
from bot.app import App
from bot.models import Models
from bot.platforms.discord import Discord
from bot.platforms.telegram import Telegram
from bot.settings import Settings
from bot.store import queue
from memory.models.profile import ModelProfile
from memory.models.transcribers import RemoteTranscriber
from tests.support.command import free_port

ALLOWED = "telegram:1=me,telegram:2=Budi,discord:3,discord:4=me"


@asynccontextmanager
async def serving(memory, chat_model, telegram, discord, home, **settings):
    """On the test's clock, connected to both chat services."""
    telegram.now = discord.now = memory.clock
    platforms = [
        Telegram(telegram.env["KENANG_TELEGRAM_TOKEN"], telegram.env["KENANG_TELEGRAM_API_URL"]),
        Discord(*(discord.env[f"KENANG_DISCORD_{name}"] for name in ("TOKEN", "API_URL", "GATEWAY_URL"))),
    ]
    usual = {"home": home, "allow": ALLOWED, "timezone": "Asia/Jakarta", "burst_seconds": 0}
    chosen = Settings(**usual | {"web_port": free_port()} | settings)
    app = App(
        settings=chosen,
        memory=memory,
        models=Models(
            chat=chat_model,
            writeback=chat_model,
            chat_profile=ModelProfile(context_tokens=3000),
            writeback_profile=ModelProfile(context_tokens=3000),
            chat_limits=chat_model.limits,
            transcriber=RemoteTranscriber(chat_model.endpoint),
            speaker=models.speaker(chosen),
        ),
        outlets={platform.name: platform for platform in platforms},
        wake=queue.enqueue,
    )
    app.settings.backups.mkdir(exist_ok=True)
    (app.settings.backups / "nightly-29990101T000000Z.zip").touch()  # so that none is due
    async with AsyncExitStack() as stack:
        for platform in platforms:
            stack.push_async_callback(platform.close)
            await server.connect(memory.pool, platform)
        running = asyncio.create_task(server.run(app, platforms))
        await telegram.connected()
        await discord.connected()
        try:
            yield app
        finally:
            running.cancel()
            with pytest.raises(asyncio.CancelledError):
                await running
