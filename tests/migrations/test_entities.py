"""Facts that were stored before there were entities. Everyone here is fictional."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.services import upgrading
from bot.settings import Settings
from memory import Memory, claims
from memory.claims import entities, rebuilding
from memory.database import migrate
from memory.database.connection import transaction

START = datetime(2026, 1, 1, tzinfo=UTC)
# As that schema had them: an effect, a type, a subject and its key, an attribute, a value and its key;
# and for a claim that was over, its ending and the statement that ended it.
SAID = [
    ("holds", "identity", "my dog", "bimo", "age", "3", "3"),
    ("holds", "relationship", "user", "user", "dog", "Bimo", "bimo"),
    ("holds", "identity", "sister", "sister", "job", "nurse", "nurs"),
    ("holds", "preference", "user", "user", "likes", "sisters", "sister"),
    ("holds", "possession", "user", "user", "car", "Avanza", "avanza", "ended", 5),
    ("ends", "possession", "user", "user", "owns", "car", "car"),
    ("holds", "relationship", "user", "user", "boss", "Dewi", "dewi", "replaced", 7),
    ("replaces", "relationship", "user", "user", "boss", "Agus", "agus"),
]


@pytest.fixture
async def upgraded(blank_database_url, embedder):
    async with migrate.changing_schema(blank_database_url) as (db, upgrade):
        await db.execute("CREATE EXTENSION IF NOT EXISTS vector")
        await upgrade("0004")
        await db.execute(
            """
            INSERT INTO people (name, name_key, is_owner) VALUES ('me', 'me', true);
            INSERT INTO threads (person_id, started_at, ended_at) VALUES (1, now(), now());
            INSERT INTO token_use VALUES (1, now(), 'learning', 'old', 1, 1)
            """
        )
        for day, row in enumerate(SAID):
            await _store(db, START + timedelta(days=day), *row)
    async with Memory.open(blank_database_url, embedder) as memory:
        yield memory


async def _store(db, at, effect, *fields):
    columns = "person_id, quote, type, subject, subject_key, attribute, value, value_key"
    values, (ending, day) = "1, 'words', $1::text, $2, $3, $4, $5, $6", fields[6:] or (None, None)
    message_id = await db.fetchval(
        """
        INSERT INTO messages (person_id, thread_id, at, role, origin, text, terms, words, asks, tells_time,
            tells_number, about_self, is_aside)
        VALUES (1, 1, $1, 'user', 'typed', 'words', '', 1, 0, false, false, false, false) RETURNING id
        """,
        at,
    )
    claim_id = None
    if effect != "ends":
        claim_id = await db.fetchval(
            f"""
            INSERT INTO claims ({columns}, said_at, valid_from, ending, valid_until, confidence, rank, terms)
            VALUES ({values}, $7, $7, $8, $9, 0.7, 5, '') RETURNING id
            """,
            *fields[:6], at, ending, day and START + timedelta(days=day),
        )  # fmt: skip
    await db.execute(
        f"""
        INSERT INTO statements ({columns}, at, effect, message_id, claim_id, is_kept)
        VALUES ({values}, $7, $8, $9, $10, false)
        """,
        *fields[:6], at, effect, message_id, claim_id,
    )  # fmt: skip


async def test_every_fact_is_as_it_was_even_when_worked_out_again(upgraded):
    db = upgraded.pool
    async with transaction(db) as connection:
        await rebuilding.rebuild_all(connection, 1)
    assert [(each.id, each.wording, each.ending) for each in await claims.everything(db, 1)] == [
        (1, "Bimo, age: 3", None),
        (2, "dog: Bimo", None),
        (3, "sister, job: nurse", None),
        (4, "likes: sisters", None),
        (5, "car: Avanza", "ended"),
        (6, "boss: Dewi", "replaced"),
        (7, "boss: Agus", None),
    ]
    assert [(each.name, each.kind, each.relation) for each in await entities.everyone(db, 1)] == [
        ("Agus", "person", "boss"),
        ("Bimo", "pet", "dog"),
        ("Dewi", "person", ""),
        ("sister", "person", ""),
    ]


async def test_the_owner_is_told_once_what_relearning_would_cost(upgraded, tmp_path):
    db, settings = upgraded.pool, Settings(home=tmp_path)
    await upgrading.tell_owner(db, settings)  # with nowhere to send it, it waits
    await db.execute(
        "INSERT INTO accounts (person_id, platform, sender, name, address) "
        "VALUES (1, 'telegram', '1', 'Sari', '1')"
    )
    for _ in range(2):
        await upgrading.tell_owner(db, settings)
    [[notice]] = await db.fetch("SELECT text FROM outbox")
    assert "\nkenang relearn (about " in notice
    assert "tokens; calls: 2)" in notice
