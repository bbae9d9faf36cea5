"""Who is due for consolidation, and one run of it."""

from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from memory import people
from memory.claims import rebuilding, statements
from memory.database import leases
from memory.database.connection import Connection, Db
from memory.learning import summaries
from memory.learning.consolidation import duplicates
from memory.usage import BackgroundModel

_NIGHT = time(3)


@dataclass(kw_only=True)
class Outcome:
    claims_folded: int = 0
    lessons_folded: int = 0
    plans_passed: int = 0
    summarised: summaries.Done = field(default_factory=summaries.Done)


async def people_due(db: Db, now: datetime, default_zone: ZoneInfo) -> list[int]:
    """Those who have had a night since their last consolidation, however long ago that night was."""
    rows = await db.fetch("SELECT id, timezone, consolidated_at FROM people")
    return [
        person_id
        for person_id, zone, last in rows
        if last is None or last < last_night(now, ZoneInfo(zone) if zone else default_zone)
    ]


def last_night(now: datetime, zone: ZoneInfo) -> datetime:
    """The latest 03:00 in this zone."""
    local = now.astimezone(zone)
    day = local.date()
    if local.time() < _NIGHT:
        day -= timedelta(days=1)
    return datetime.combine(day, _NIGHT, zone)


async def consolidate(
    background: BackgroundModel, person_id: int, default_zone: ZoneInfo, *, is_unlimited: bool = False
) -> Outcome | None:
    """Merge duplicates, retire past plans and write summaries. Returns None if another worker is at it.

    Claims and lessons change in one transaction, with no chat model.
    """
    pool, now = background.pool, background.clock()
    async with leases.hold(pool, person_id, "consolidate") as lease:
        if lease is None or not (person := await people.get(pool, person_id)):
            return None
        found = await duplicates.find(pool, background.embedder, person_id)
        outcome = Outcome(claims_folded=len(found.claims), lessons_folded=len(found.lessons))
        async with lease.transaction() as db:
            await statements.lock(db, person_id)
            await db.execute("UPDATE people SET consolidated_at = $2 WHERE id = $1", person_id, now)
            outcome.plans_passed = await _retire_plans(db, person_id, now)
            await duplicates.fold(db, person_id, found)
        zone = person.zone(default_zone)
        outcome.summarised = await summaries.catch_up(lease, background, zone, is_unlimited=is_unlimited)
        return outcome
    return None


async def _retire_plans(db: Connection, person_id: int, now: datetime) -> int:
    over = await db.fetch(
        """
        SELECT subject_key, attribute FROM claims
        WHERE person_id = $1 AND ending IS NULL AND expires_at <= $2
        """,
        person_id,
        now,
    )
    await rebuilding.rebuild(db, person_id, [(row[0], row[1]) for row in over])
    return len(over)
