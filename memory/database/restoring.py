"""Putting a backup in place of whatever a database holds, in one transaction."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast

import asyncpg

from memory.database import migrate
from memory.database.backups import FORMAT, HOME_FILES, MANIFEST
from memory.database.connection import Connection, connect
from memory.errors import KenangError

# All that the migrations made: what is in the schema, and not part of an extension such as pgvector.
_DROP_ALL = """
    SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
        SELECT oid, 'TABLE' AS kind, oid::regclass::text AS name, relnamespace AS schema FROM pg_class
        WHERE relkind = 'r'
        UNION ALL SELECT oid, 'FUNCTION', oid::regprocedure::text, pronamespace FROM pg_proc
        UNION ALL SELECT oid, 'TYPE', oid::regtype::text, typnamespace FROM pg_type
        WHERE typtype IN ('d', 'e')
    ) object
    WHERE schema = current_schema()::regnamespace
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = object.oid AND deptype = 'e')
"""


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            if manifest["format"] != FORMAT or manifest["revision"] not in migrate.known_revisions():
                raise KenangError(f"{path} was written by a newer Kenang: upgrade Kenang to restore it.")
            yield archive, manifest
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise KenangError(
            f"{path} is damaged, or is not from `kenang backup`. Nothing was changed."
        ) from None
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise KenangError(f"{error.filename} cannot be used ({error.strerror}): check the path.") from None


async def check(url: str, path: Path) -> int:
    """Raise unless a restore can begin. Returns how many people it would overwrite."""
    with _opened(path):
        db = await connect(url)
    try:
        others = (
            "SELECT true FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        if await db.fetchval(f"{others} AND application_name = 'kenang'"):
            raise KenangError(
                "Kenang is running on this database: stop every `kenang` process, then restore."
            )
        await migrate.check_server(db)
        if await migrate.revision(db):
            people: int = await db.fetchval("SELECT count(*) FROM people")
            return people
        if await db.fetchval(_DROP_ALL):
            raise KenangError(
                "This database holds something else: point KENANG_DATABASE_URL at an empty one."
            )
        return 0
    finally:
        await db.close()


async def restore(url: str, home: Path, path: Path) -> None:
    with _opened(path) as (archive, manifest):
        try:
            async with migrate.changing_schema(url) as (db, upgrade):
                for [statement] in await db.fetch(_DROP_ALL):
                    await db.execute(statement)
                await upgrade(manifest["revision"])
                await _load(db, archive, manifest)
                await upgrade("head")
                _unpack_home(archive, home)
        except asyncpg.PostgresError as error:
            raise KenangError(
                f"{path} could not be loaded ({type(error).__name__}). Nothing was changed."
            ) from None


async def _load(db: Connection, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    for table, columns in manifest["tables"].items():
        with archive.open(f"tables/{table}") as member:
            await db.copy_to_table(table, source=cast(BinaryIO, member), columns=columns, format="binary")
    for sequence, value in manifest["sequences"].items():
        await db.execute("SELECT setval($1::text::regclass, $2)", sequence, value)
    await db.execute(
        "ANALYZE " + ", ".join(['"{}"'.format(table.replace('"', "")) for table in manifest["tables"]])
    )


def _unpack_home(archive: zipfile.ZipFile, home: Path) -> None:
    for member in archive.infolist():
        parts = PurePosixPath(member.filename).parts
        if (
            parts[:1] == ("home",)
            and parts[1:2]
            and parts[1] in HOME_FILES
            and ".." not in parts
            and not member.is_dir()
        ):
            target = home.joinpath(*parts[1:])
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with archive.open(member) as source, target.open("wb") as file:
                shutil.copyfileobj(source, file)
