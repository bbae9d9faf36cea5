import functools
import gc
import itertools
import json
import os
import secrets
import signal
import ssl
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import asyncpg
import pytest
import pytest_asyncio
from hypothesis import settings
from yarl import URL

from memory import Memory
from memory.database import server_at
from memory.database.migrate import migrate
from memory.learning import embeddings
from memory.lifecycle.importers import Options, import_path
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.endpoint import Endpoint
from memory.models.openai_chat import OpenAIChat
from memory.usage import BackgroundModel
from tests.fakes import model as fake_model
from tests.fakes.discord import FakeDiscord
from tests.fakes.telegram import FakeTelegram
from tests.support.command import Kenang
from tests.support.embedder import CachingEmbedder
from tests.support.forked import ForkedKenang
from tests.support.helpers import Clock
from tests.support.serving import serving
from tests.support.time_limit import own_limit

# A shell starts a background job with Ctrl-C ignored, which a command that we interrupt would inherit.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A superuser's URL. The tests' databases are then made there, and used by an ordinary user.
_OTHER_SERVER = os.environ.get("TEST_POSTGRES_URL")
_RUN = f"test_{secrets.token_hex(6)}"
_numbers = itertools.count()


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every library's objects
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def shortcuts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bot.server.worker._SWEEP_SECONDS", 0.2)  # many tests wait for one
        # Every HTTP client reads all the certificates, which takes longer than most tests.
        patch.setattr(ssl, "create_default_context", functools.cache(ssl.create_default_context))
        yield


def _of_database(url, name):
    return urlsplit(url)._replace(path=f"/{name}").geturl()


async def _execute(url, statement):
    connection = await asyncpg.connect(url)
    try:
        await connection.execute(statement)
    finally:
        await connection.close()


@pytest.fixture(scope="session")
def server_home():
    """Outside pytest's own folder, which each new run closes to the user that runs Postgres for root."""
    with TemporaryDirectory(prefix="kenang-tests-") as folder:
        yield Path(folder)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def server_url(server_home):
    """One Postgres for the run, with a migrated database to copy."""
    async with server_at(_OTHER_SERVER or server_home) as url:
        if _OTHER_SERVER:
            await _execute(url, f"CREATE ROLE {_RUN} LOGIN PASSWORD '{_RUN}'")
        else:  # tests that crash a server have one of their own
            await _execute(url, "ALTER SYSTEM SET fsync = off")
            await _execute(url, "SELECT pg_reload_conf()")
        async with _database(url, "template0", name=_RUN) as template:
            await migrate(template)
            yield url
        if _OTHER_SERVER:
            await _execute(url, f"DROP ROLE {_RUN}")


@asynccontextmanager
async def _database(server_url, template, name=None):
    name = name or f"{_RUN}_{next(_numbers)}"
    url, owner = _of_database(server_url, name), _RUN if _OTHER_SERVER else "DEFAULT"
    await _execute(server_url, f"CREATE DATABASE {name} TEMPLATE {template} OWNER {owner} STRATEGY file_copy")
    if _OTHER_SERVER:
        await _execute(url, "CREATE EXTENSION IF NOT EXISTS vector")
        url = str(URL(url).with_user(_RUN).with_password(_RUN))
    yield url
    await _execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def database_url(server_url):
    async with _database(server_url, _RUN) as url:
        yield url


@pytest.fixture
async def blank_database_url(server_url):
    async with _database(server_url, "template0") as url:
        yield url


@pytest.fixture(scope="session")
def embedder():
    with own_limit(1800):  # the first run downloads it
        return CachingEmbedder(DEFAULT_EMBEDDING_MODEL)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def memory(database_url, embedder, clock):
    async with Memory.open(database_url, embedder, timezone=ZoneInfo("Asia/Jakarta"), clock=clock) as memory:
        await embeddings.adopt(memory.pool, embedder.name)
        yield memory


@pytest.fixture
def db(memory):
    return memory.pool


@pytest.fixture
async def me(memory):
    return await memory.person()


@pytest.fixture
async def model():
    async with fake_model.FakeModel() as model:
        yield model


@pytest.fixture
async def chat_model(model):
    client = OpenAIChat(Endpoint(model.url, fake_model.KEY, fake_model.NAME), max_tokens=500)
    yield client
    await client.close()


@pytest.fixture
def background(db, chat_model, embedder, clock):
    return BackgroundModel(pool=db, model=chat_model, embedder=embedder, clock=clock)


@pytest.fixture
def tell(memory, me, model, chat_model, caplog):
    """The user writes, perhaps after the bot, and write-back proposes this."""

    async def tell(text, *facts, after=None, **proposal):
        model.notes = {"": {"facts": list(facts), **proposal}}
        if after:
            await memory.add(me, "assistant", after)
        message = await memory.add(me, "user", text)
        await memory.learn(me, chat_model)
        assert "Learning failed" not in caplog.text
        return message

    return tell


@pytest.fixture
async def telegram():
    async with FakeTelegram() as service:
        yield service


@pytest.fixture
async def discord():
    async with FakeDiscord() as service:
        yield service


@pytest.fixture
def kenang(tmp_path, model, database_url, embedder):  # the embedder is downloaded before it starts
    return ForkedKenang(tmp_path, KENANG_DATABASE_URL=database_url, **model.env)


@pytest.fixture
def embedded_kenang(tmp_path, model, embedder):
    return Kenang(tmp_path, **model.env)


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
