"""Things that an account may do only so often."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.database.connection import Db


@dataclass(frozen=True, kw_only=True)
class RateLimit:
    name: str
    allowance: int
    window: timedelta

    async def is_spent(self, db: Db, platform: str, sender: str, now: datetime) -> bool:
        used = await db.fetchval(
            "SELECT used FROM rations WHERE (platform, sender, name) = ($1, $2, $3) AND resets_at > $4",
            platform,
            sender,
            self.name,
            now,
        )
        return bool(used and used >= self.allowance)

    async def take(self, db: Db, platform: str, sender: str, now: datetime) -> bool:
        """Count one use, and say whether it was within the allowance."""
        return await self.use(db, platform, sender, now) <= self.allowance

    async def use(self, db: Db, platform: str, sender: str, now: datetime) -> int:
        used: int = await db.fetchval(
            """
            INSERT INTO rations AS ration VALUES ($1, $2, $3, 1, $5)
            ON CONFLICT (platform, sender, name) DO UPDATE
            SET used = CASE WHEN ration.resets_at > $4 THEN ration.used + 1 ELSE 1 END,
                resets_at = CASE WHEN ration.resets_at > $4 THEN ration.resets_at ELSE $5 END
            RETURNING used
            """,
            platform,
            sender,
            self.name,
            now,
            now + self.window,
        )
        return used
