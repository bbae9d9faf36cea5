import json

import pytest

from memory.lifecycle.importers import Options, import_path
from tests.support.serving import serving


@pytest.fixture
async def bot(memory, chat_model, telegram, discord, tmp_path):
    async with serving(memory, chat_model, telegram, discord, tmp_path) as app:
        yield app


@pytest.fixture
def sari(bot, telegram):
    """The owner, on Telegram. Everyone in these tests is fictional."""
    return telegram.user(1, "Sari")


@pytest.fixture
def budi(bot, telegram):
    return telegram.user(2, "Budi")


@pytest.fixture
def load(memory, tmp_path):
    """Import text, bytes or JSON, as a file of some name."""

    async def load(data, name="export", **options):
        data = data if isinstance(data, bytes | str) else json.dumps(data)
        (path := tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        options = Options(**{"person": "me", "default_zone": memory.default_zone} | options)
        return await import_path(memory.pool, path, options, now=memory.clock())

    return load


@pytest.fixture(params=["telegram", "discord"])
def owner(request, bot, telegram, discord):
    """The owner, on each platform in turn."""
    return telegram.user(1, "Sari") if request.param == "telegram" else discord.user(4, "Sari")
