import pytest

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
