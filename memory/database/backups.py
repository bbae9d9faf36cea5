"""Backups: one zip with every table as of one moment, and the files in the home folder.

It needs no pg_dump, so it works between any two servers. The schema is not in it: a restore runs the
migrations up to the backup's revision, loads the rows, and runs the rest.
"""

import asyncio
import graphlib
import json
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import asyncpg

from memory import zips
from memory.database import migrate
from memory.database.backup_files import FORMAT, MANIFEST, is_whole
from memory.database.connection import Connection, connect
from memory.database.errors import noticing_damage
from memory.database.tables import MEMORY_TABLES, Registry, Table
from memory.database.tables.policies import Copy, Skip
from memory.errors import KenangError
from migrations import MARK

HOME_FILES = ("persona.md",)  # not the settings, which hold the keys
NIGHTS_KEPT = 7

_NIGHTLY = "nightly-%Y%m%dT%H%M%SZ.zip"
# Whoever opens a database first upgrades it, and that may be a program that never imports the bot. So these
# backup policies of the bot's are repeated here, and a test compares the two backups. Keep the line of a
# table that a migration drops: a database that is about to be upgraded still has it.
_BEFORE_UPGRADE = MEMORY_TABLES.extended(
    Table(name="inbox", backup=Copy(where="message_id IS NOT NULL", without=("private_id",))),
    Table(name="receipts", backup=Copy(without=("private_id",))),
    *(
        Table(name=name, backup=Skip("it is transient"))
        for name in (
            "outbox",
            "link_codes",
            "web_keys",
            "confirmations",
            "buttons",
            "uploads",
            "import_jobs",
            "unread_files",
            "rations",
            "troubles",
        )
    ),
)


async def write(url: str, tables: Registry, home: Path | None, path: Path) -> None:
    """Write a backup, which appears whole or not at all, and read it back.

    The schema may be older or newer than the registry: a table of ours that it lacks is copied whole.
    """
    policies = {table.name: table.backup for table in tables.all}
    copies = {name: policy for name, policy in policies.items() if isinstance(policy, Copy)}
    db = await connect(url)
    try:
        with (
            noticing_damage(),
            zips.create_atomically(path, what="backup", hint=", as with KENANG_BACKUP_DIR") as archive,
        ):
            # Closing the connection ends it. A rollback would wait for ever after a cancelled COPY.
            await db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            copied = await _columns_by_table(db, left_out=[name for name in policies if name not in copies])
            for table, columns in copied.items():
                policy = copies.get(table, Copy())
                copied[table] = [column for column in columns if column not in policy.without]
                await _copy_out(db, table, copied[table], policy.where, archive)
            manifest = {
                "format": FORMAT,
                "revision": await migrate.revision(db),
                "tables": copied,
                "sequences": {row[0]: row[1] for row in await db.fetch(_SEQUENCES, list(copied))},
            }
            for file in _home_files(home) if home else ():
                await asyncio.to_thread(archive.write, file, f"home/{file.relative_to(home or '')}")
            archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise KenangError(
            f"The database failed during the backup ({type(error).__name__}): try again."
        ) from None
    finally:
        db.terminate()
    if not await asyncio.to_thread(is_whole, path):
        await asyncio.to_thread(path.unlink, missing_ok=True)
        raise KenangError(
            f"The backup could not be read back from {path.parent}: check that disk, "
            "or choose another folder, as with KENANG_BACKUP_DIR."
        )


async def before_upgrade(url: str, path: Path) -> None:
    """Back up a database that is about to be migrated, whether the bot or the library made it."""
    await write(url, _BEFORE_UPGRADE, None, path)


_SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL
        AND sequencename IN (SELECT name || '_id_seq' FROM unnest($1::text[]) name)
"""


async def _columns_by_table(db: Connection, *, left_out: list[str]) -> dict[str, list[str]]:
    """Read the columns of the tables that migrations made, with every table after those that it refers to."""
    rows = await db.fetch(
        """
        SELECT relname, ARRAY(
            SELECT attname FROM pg_attribute
            WHERE attrelid = class.oid AND attnum > 0 AND NOT attisdropped
            ORDER BY attnum
        ) AS columns, ARRAY(
            SELECT relname FROM pg_constraint JOIN pg_class target ON target.oid = confrelid
            WHERE conrelid = class.oid AND confrelid <> conrelid
        ) AS targets
        FROM pg_class class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace
            AND obj_description(oid, 'pg_class') = $2
            AND relname <> ALL($1) AND NOT starts_with(relname, 'pgqueuer')
        """,
        left_out,
        MARK,
    )
    columns: dict[str, Any] = {row["relname"]: row["columns"] for row in rows}
    order = graphlib.TopologicalSorter({row["relname"]: row["targets"] for row in rows}).static_order()
    return {table: columns[table] for table in order if table in columns}


async def _copy_out(
    db: Connection, table: str, columns: list[str], where: str, archive: zipfile.ZipFile
) -> None:
    with archive.open(f"tables/{table}", "w", force_zip64=True) as member:

        async def store(rows: bytes) -> None:
            await asyncio.to_thread(member.write, rows)

        names = ", ".join(f'"{column}"' for column in columns)
        await db.copy_from_query(
            f'SELECT {names} FROM "{table}" WHERE {where}', output=store, format="binary"
        )


def _home_files(home: Path) -> list[Path]:
    return [home / name for name in HOME_FILES if (home / name).is_file()]


async def nightly(url: str, tables: Registry, home: Path, folder: Path, now: datetime) -> None:
    """Write tonight's backup, and delete the nightly ones that are too old."""
    await write(url, tables, home, folder / now.astimezone(UTC).strftime(_NIGHTLY))
    await asyncio.to_thread(_rotate, folder)


def _rotate(folder: Path) -> None:
    """Only backups that can still be read count towards those that are kept."""
    kept = 0
    for path in reversed(_nightlies(folder)):
        if kept < NIGHTS_KEPT:
            kept += is_whole(path)
        else:
            path.unlink(missing_ok=True)
    for partial in folder.glob(".nightly-*.partial"):
        partial.unlink(missing_ok=True)


def _nightlies(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"nightly-{'[0-9]' * 8}T{'[0-9]' * 6}Z.zip"))


def latest_nightly(folder: Path) -> datetime | None:
    names = [path.name for path in _nightlies(folder)]
    return datetime.strptime(names[-1], _NIGHTLY).replace(tzinfo=UTC) if names else None


def newest(folder: Path) -> Path | None:
    """Find the last backup to be written, whatever its name. A nightly one counts even if it is broken."""
    nightlies = _nightlies(folder)
    for path in sorted(filter(Path.is_file, folder.glob("*.zip")), key=lambda each: -each.stat().st_mtime):
        if path in nightlies:
            return path
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if MANIFEST in archive.namelist():
                return path
    return None
