"""Backing up, restoring, and upgrading."""

import asyncio
import errno
import os
import zipfile

import asyncpg
import pytest

from bot.store.tables import TABLES
from memory import KenangError, Memory
from memory.database import backup_files, backups, migrate, open_database, restoring
from memory.lifecycle.exports import layout
from memory.lifecycle.importers import Options, import_path
from tests.migrations import stored
from tests.support.helpers import archived


def test_the_newest_schema_has_a_fixture():
    assert (stored.EXPORTS / f"{layout.VERSION}.zip").exists()
    assert (stored.FIXTURES / f"{migrate.known_revisions()[-1]}.zip").exists()


@pytest.mark.parametrize("fixture", sorted(stored.FIXTURES.glob("*.zip")), ids=lambda path: path.stem)
async def test_what_each_release_stored_opens_whole(fixture, blank_database_url, embedder, clock, tmp_path):
    await restoring.check(blank_database_url, fixture)
    await restoring.restore(blank_database_url, tmp_path, fixture)
    async with Memory.open(blank_database_url, embedder, clock=clock) as memory:
        assert await memory.pool.fetchval("SELECT sender FROM accounts") == "1"
        await stored.check(memory)


@pytest.mark.parametrize("fixture", sorted(stored.EXPORTS.glob("*.zip")), ids=lambda path: path.stem)
async def test_what_each_release_exported_imports_whole(fixture, memory):
    await import_path(memory.pool, fixture, Options(person="me", default_zone=memory.default_zone))
    await stored.check(memory)


async def test_a_backup_is_of_one_moment_while_messages_arrive(
    memory, me, database_url, blank_database_url, tmp_path
):
    async def write_on():
        while True:
            memory.clock.advance(days=1)  # each makes a thread too, which it refers to
            await archived(memory, me, "more")

    await archived(memory, me, "first")
    await memory.pool.execute(
        "CREATE TABLE somebody_elses (id serial); INSERT INTO somebody_elses DEFAULT VALUES"
    )
    writing = asyncio.create_task(write_on())
    await backups.write(database_url, TABLES, None, tmp_path / "live.zip")
    writing.cancel()
    await asyncio.wait([writing])
    await restoring.check(blank_database_url, tmp_path / "live.zip")
    await restoring.restore(blank_database_url, tmp_path, tmp_path / "live.zip")
    async with asyncpg.create_pool(blank_database_url, min_size=1) as db:
        counts = [
            await db.fetchval(f"SELECT count(*) FROM {table}")
            for table in ("messages", "threads", "unembedded")
        ]
        assert set(counts) == {await db.fetchval("SELECT messages FROM archive_sizes")}


async def test_a_damaged_backup_changes_nothing(blank_database_url, tmp_path):
    fixture = max(stored.FIXTURES.glob("*.zip"))
    await restoring.check(blank_database_url, fixture)
    await restoring.restore(blank_database_url, tmp_path, fixture)
    with zipfile.ZipFile(fixture) as whole, zipfile.ZipFile(tmp_path / "bad.zip", "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: 60 if name == "tables/vectors" else None])
        damaged.writestr("home/persona.md", "Theirs.")
    (tmp_path / "persona.md").write_text("Mine.")
    (tmp_path / "cut.zip").write_bytes(fixture.read_bytes()[:-99])
    for name in ("bad.zip", "cut.zip"):
        with pytest.raises(KenangError, match="Nothing was changed"):
            await restoring.restore(blank_database_url, tmp_path, tmp_path / name)
    async with asyncpg.create_pool(blank_database_url, min_size=1) as db:
        assert await db.fetchval("SELECT count(*) FROM messages") == 8
    assert (tmp_path / "persona.md").read_text() == "Mine."


async def test_a_week_of_nights_is_kept_and_nothing_else_is_touched(database_url, clock, tmp_path):
    (tmp_path / "mine.zip").touch()
    for _ in range(9):
        clock.advance(days=1)
        await backups.nightly(database_url, TABLES, tmp_path, tmp_path, clock())
    assert sorted(path.name[:16] for path in tmp_path.iterdir()) == [
        "mine.zip", *(f"nightly-202611{day}" for day in range(15, 22)),
    ]  # fmt: skip


async def test_an_upgrade_is_backed_up_first_and_a_failed_one_leaves_the_old_schema(
    blank_database_url, tmp_path
):
    async with migrate.changing_schema(blank_database_url) as (db, upgrade):
        await db.execute("CREATE EXTENSION vector")
        await upgrade("0002")
        await db.execute(
            "INSERT INTO people (name, name_key) VALUES ('Sari', 'sari'); CREATE TABLE pgqueuer ()"
        )
    with pytest.raises(KenangError, match="is unchanged"):
        await open_database(blank_database_url, backup_folder=tmp_path).__aenter__()
    async with asyncpg.create_pool(blank_database_url, min_size=1) as db:
        assert (await migrate.revision(db), await db.fetchval("SELECT to_regclass('inbox')")) == (
            "0002",
            None,
        )
        await db.execute("DELETE FROM people")

        await db.execute("DROP TABLE pgqueuer")

    [backup] = tmp_path.glob("before-upgrade-*.zip")
    await restoring.restore(blank_database_url, tmp_path, backup)
    async with open_database(blank_database_url) as database:
        assert await database.pool.fetchval("SELECT name FROM people") == "Sari"


async def test_nights_that_have_rotted_do_not_push_out_good_ones(database_url, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(backups, "NIGHTS_KEPT", 2)
    for is_rotting in (False, False, True, False):
        clock.advance(days=1)
        await backups.nightly(database_url, TABLES, tmp_path, tmp_path, clock())
        if is_rotting:
            with max(tmp_path.iterdir()).open("r+b") as file:
                file.write(bytes(99))
    kept = {path.name[14:16]: backup_files.is_whole(path) for path in tmp_path.iterdir()}
    assert kept == {"14": True, "15": False, "16": True}


async def test_a_backup_that_the_disk_garbles_is_not_kept(database_url, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda descriptor: os.pwrite(descriptor, bytes(99), 0))
    with pytest.raises(KenangError, match="could not be read back"):
        await backups.write(database_url, TABLES, None, tmp_path / "all.zip")
    assert list(tmp_path.iterdir()) == []


async def test_a_full_disk_is_not_damage(database_url, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(KenangError, match="free some space") as raised:
        await backups.write(database_url, TABLES, None, tmp_path / "all.zip")
    assert raised.type is KenangError


async def test_a_backup_that_is_cancelled_while_it_copies_ends(memory, database_url, tmp_path, monkeypatch):
    async def cancelled_here(*_):
        writing.cancel()
        await asyncio.sleep(0)

    await memory.person()
    monkeypatch.setattr(asyncio, "to_thread", cancelled_here)
    writing = asyncio.create_task(backups.write(database_url, TABLES, None, tmp_path / "a.zip"))
    await asyncio.wait([writing], timeout=20)
    assert writing.cancelled()
    assert not list(tmp_path.rglob("*.zip*"))
