"""Putting a backup in place of whatever a database holds, in one transaction."""

import filecmp
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, cast

import asyncpg

from memory.database import migrate
from memory.database.backups import FORMAT, HOME_FILES, MANIFEST
from memory.database.connection import Connection, connect
from memory.errors import KenangError
from migrations import MARK, OBJECTS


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
        people: int = await db.fetchval("SELECT count(*) FROM people") if await migrate.revision(db) else 0
        return people
    finally:
        await db.close()


async def restore(url: str, home: Path, path: Path, *, then: str = "SELECT") -> None:
    """Replace the database and the home folder's files with a backup's. `then` is SQL to run last."""
    with _opened(path) as (archive, manifest), _staged(archive, home):
        try:
            async with migrate.changing_schema(url) as (db, upgrade):
                ours = [row["object"] for row in await db.fetch(OBJECTS) if row["comment"] == MARK]
                for each in (*ours, "TABLE alembic_version"):
                    await db.execute(f"DROP {each.replace(' ', ' IF EXISTS ', 1)} CASCADE")
                await upgrade(manifest["revision"])
                await _load(db, archive, manifest)
                await upgrade("head")
                await db.execute(then)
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


@contextmanager
def _staged(archive: zipfile.ZipFile, home: Path) -> Iterator[None]:
    """Extract the home folder's files, and put them in place only if the block succeeds."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as stage:
        names = [
            name
            for name in archive.namelist()
            if name.split("/")[:2] in (["home", each] for each in HOME_FILES)
        ]
        archive.extractall(stage, names)  # which keeps every path within the folder
        yield
        staged = Path(stage, "home")
        for file in [file for file in staged.rglob("*") if file.is_file()]:
            target = home / file.relative_to(staged)
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if target.exists() and not filecmp.cmp(file, target, shallow=False):
                target.replace(target.with_name(f"{target.name}.before-restore"))
            file.replace(target)
