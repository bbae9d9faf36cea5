"""The nightly tidying of claims."""

import itertools
from collections import defaultdict
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from memory import claims, leases, terms
from memory.database.connection import Db, Pool
from memory.models.embedder import Embedder

_NIGHT = time(3)
_SAME_MEANING = 0.75


async def people_due(db: Db, now: datetime, default_zone: ZoneInfo) -> list[int]:
    """Those who have had a night since their last consolidation, however long ago that night was."""
    rows = await db.fetch("SELECT id, timezone, consolidated_at FROM people")
    return [
        person_id
        for person_id, zone, last in rows
        if last is None or last < _last_night(now, ZoneInfo(zone) if zone else default_zone)
    ]


def _last_night(now: datetime, zone: ZoneInfo) -> datetime:
    local = now.astimezone(zone)
    return datetime.combine(local.date() - timedelta(days=local.time() < _NIGHT), _NIGHT, zone)


async def consolidate(pool: Pool, embedder: Embedder, person_id: int, now: datetime) -> None:
    """Fold claims that say the same thing in other words into one, keeping every source."""
    async with leases.hold(pool, person_id, "learn") as lease:
        if lease is None:
            return
        renames = await _synonymous_attributes(pool, embedder, person_id)
        async with lease.transaction() as db:
            await db.executemany(
                "UPDATE claims SET attribute = $3 WHERE person_id = $1 AND id = $2",
                [(person_id, claim_id, attribute) for claim_id, attribute in renames.items()],
            )
            await claims.settle_all(db, person_id)
            await db.execute("UPDATE people SET consolidated_at = $2 WHERE id = $1", person_id, now)


async def _synonymous_attributes(db: Db, embedder: Embedder, person_id: int) -> dict[int, str]:
    """Where "job: nurse" and "occupation: nurse" both stand, the attribute that the second should take."""
    alike = defaultdict(list)
    for claim in await db.fetch(
        """
        SELECT id, type, subject, attribute, value FROM claims WHERE person_id = $1 AND valid_until IS NULL
        ORDER BY attribute = ANY($2) DESC, id
        """,
        person_id,
        claims.SINGLE_VALUED,
    ):
        alike[claim["type"], claim["subject"].lower(), terms.gist(claim["value"])].append(claim)
    pairs = [
        (first, second)
        for group in alike.values()
        for first, second in itertools.combinations(group, 2)
        if second["attribute"] not in claims.SINGLE_VALUED
    ]
    names = list({claim["attribute"] for pair in pairs for claim in pair})
    vector = dict(zip(names, await embedder.embed(names), strict=True)) if names else {}
    renames: dict[int, str] = {}
    for first, second in pairs:
        if (
            first["id"] not in renames
            and vector[first["attribute"]] @ vector[second["attribute"]] >= _SAME_MEANING
        ):
            renames.setdefault(second["id"], first["attribute"])
    return renames
