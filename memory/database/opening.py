"""Opening a database, migrated and ready."""

import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from memory.database import backups, migrate
from memory.database.connection import Pool, open_pool
from memory.database.embedded import embedded_postgres

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Database:
    url: str = field(repr=False)  # for the few things that need a connection of their own
    pool: Pool
    is_embedded: bool


def server_at(where: Path | str) -> AbstractAsyncContextManager[str]:
    """Keep the embedded server in a folder running, and yield its URL. A URL is yielded as it is."""
    return embedded_postgres(where.absolute()) if isinstance(where, Path) else nullcontext(where)


@asynccontextmanager
async def open_database(where: Path | str, *, backup_folder: Path | None = None) -> AsyncIterator[Database]:
    """Open the database and migrate it. It is backed up before any migration, given a folder for that."""
    folder = backup_folder or (where / "backups" if isinstance(where, Path) else None)
    async with server_at(where) as url:

        async def back_up(revision: str) -> None:
            if folder:
                await backups.before_upgrade(url, path := folder / f"before-upgrade-from-{revision}.zip")
                log.warning("Upgrading the database. Its backup is %s.", path)

        await migrate.migrate(url, back_up=back_up)
        async with open_pool(url) as pool:
            yield Database(url=url, pool=pool, is_embedded=isinstance(where, Path))
