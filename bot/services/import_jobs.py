"""Learning from what was imported, or undoing an import, as it was asked for in a chat."""

import logging
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.locales import Translator
from bot.store import outbox
from bot.store.outbox import Recipient
from memory import KenangError, Person, claims, lessons, people
from memory.database import leases, waits
from memory.database.connection import Connection, Db
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle.importers import ledger
from memory.usage import BackgroundModel, TokenLimitReached

log = logging.getLogger(__name__)

_ATTEMPTS = 4
_PAUSE = timedelta(minutes=5)
_IS_DUE = waits.is_over("due_at", f"interval '{_PAUSE}'")


async def begin(db: Connection, chat: Recipient, *, undoes: int | None = None) -> None:
    """It takes the place of any job that the person has running."""
    assert chat.person_id
    await leases.revoke(db, chat.person_id, "relearn", "import job")
    await db.execute("DELETE FROM import_jobs WHERE person_id = $1", chat.person_id)
    query = "INSERT INTO import_jobs (person_id, platform, address, undoes) VALUES ($1, $2, $3, $4)"
    await db.execute(query, chat.person_id, chat.platform, chat.address, undoes)


async def is_running(db: Db, person_id: int) -> bool:
    return bool(await db.fetchval("SELECT true FROM import_jobs WHERE person_id = $1", person_id))


async def is_waiting_at(db: Db, person_id: int, address: str) -> bool:
    query = f"SELECT true FROM import_jobs WHERE (person_id, address) = ($1, $2) AND {_IS_DUE}"
    return bool(await db.fetchval(query, person_id, address))


async def people_due(db: Db) -> list[int]:
    return [row[0] for row in await db.fetch(f"SELECT person_id FROM import_jobs WHERE {_IS_DUE}")]


async def run(background: BackgroundModel, person_id: int, default_zone: ZoneInfo) -> None:
    pool = background.pool
    async with leases.hold(pool, person_id, "import job") as lease:
        job = await pool.fetchrow(f"SELECT * FROM import_jobs WHERE person_id = $1 AND {_IS_DUE}", person_id)
        if not (lease and job and (person := await people.get(pool, person_id))):
            return
        say = Translator(person.language)
        try:
            if job["undoes"]:
                await ledger.undo(pool, job["undoes"], person_id)
                text = say("import.undone")
            elif not (text := await _learn(background, person, default_zone)):
                return  # something was forgotten meanwhile, so the sweep begins it again
        except (TokenLimitReached, KenangError) as error:
            log.warning("Learning from an import is put off. %s", error)
            failures = job["failures"] + (not isinstance(error, TokenLimitReached))
            if failures < _ATTEMPTS:
                async with lease.transaction() as db:
                    query = (
                        "UPDATE import_jobs SET (failures, due_at) = ($2, now() + $3) WHERE person_id = $1"
                    )
                    await db.execute(query, person_id, failures, _PAUSE)
                return
            text = say("import.not_learned")
        async with lease.transaction() as db:
            await db.execute("DELETE FROM import_jobs WHERE person_id = $1", person_id)
            await outbox.add(
                db, Recipient(person_id=person_id, platform=job["platform"], address=job["address"]), text
            )


async def _learn(background: BackgroundModel, person: Person, default_zone: ZoneInfo) -> str:
    pool, say, batching = background.pool, Translator(person.language), Batching.in_bulk(background.profile)
    limited = replace(background, limits_relearning=not person.is_owner)
    skipped = await relearning.learn(limited, person.id, "imported", batching, default_zone, lambda _: None)
    if await relearning.left(pool, person.id, "imported"):
        return ""
    facts, taught = await claims.count(pool, person.id), await lessons.in_force(pool, person.id)
    done = say("import.learned", facts=facts, lessons=len(taught))
    return f"{done} {say('import.skipped', count=skipped)}" if skipped else done
