import asyncio

import asyncpg
import pytest

from memory import KenangError
from memory.database.migrate import migrate


async def test_processes_that_start_together_migrate_once(kenang, blank_database_url):
    outcomes = await asyncio.gather(
        *(kenang("invite", KENANG_DATABASE_URL=blank_database_url) for _ in range(3))
    )
    assert [(outcome.status, outcome.err) for outcome in outcomes] == [(0, "")] * 3


async def test_a_newer_schema_is_refused(db, database_url):
    await db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(KenangError, match="newer Kenang"):
        await migrate(database_url)


async def test_a_failed_migration_leaves_nothing_behind(blank_database_url):
    async with asyncpg.create_pool(blank_database_url, min_size=1) as db:
        await db.execute("CREATE TABLE outbox ()")
        with pytest.raises(KenangError, match='"outbox" already exists'):
            await migrate(blank_database_url)
        assert await db.fetchval("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 1


async def test_a_pgvector_that_crashes_the_server_is_named_at_the_start(database_url):
    db = await asyncpg.connect(database_url)
    await db.execute(
        """
        CREATE OR REPLACE FUNCTION halfvec_negative_inner_product(halfvec, halfvec) RETURNS float8
        LANGUAGE sql AS 'SELECT pg_terminate_backend(pg_backend_pid())::int::float8'
        """
    )
    await db.close()
    with pytest.raises(KenangError, match="built for a newer processor"):
        await migrate(database_url)
