"""Postgres: the embedded server, connections and migrations."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from memory.database.connection import Pool, open_pool
from memory.database.embedded import embedded_postgres
from memory.database.migrate import migrate


@dataclass(frozen=True, kw_only=True)
class Database:
    url: str = field(repr=False)  # for the few things that need a connection of their own
    pool: Pool
    is_embedded: bool


@asynccontextmanager
async def open_database(where: Path | str) -> AsyncIterator[Database]:
    """The embedded server in a folder, or another by its URL, migrated and ready."""
    async with embedded_postgres(where) if isinstance(where, Path) else nullcontext(where) as url:
        await migrate(url)
        async with open_pool(url) as pool:
            yield Database(url=url, pool=pool, is_embedded=isinstance(where, Path))
