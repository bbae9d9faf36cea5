"""What is wrong with the server. The owner is told of each trouble once, and /status lists them."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.locales import Translator
from bot.store import accounts, outbox
from bot.store.outbox import Recipient
from memory import people
from memory.archive import platform_name
from memory.database.connection import Connection, Db

log = logging.getLogger(__name__)

SILENT_AFTER = timedelta(minutes=2)  # a platform is polled at least twice a minute


@dataclass(frozen=True, kw_only=True)
class Alert:
    kind: str  # "backup", "disk", "credit", "model", "learning", or "platform:NAME"
    detail: str
    since: datetime

    def worded(self, say: Translator) -> str:
        kind, _, platform = self.kind.partition(":")
        return f"{say(f'trouble.{kind}', platform=platform_name(platform))} {self.detail}".strip()


async def report(
    db: Connection, kind: str, detail: str = "", *, now: datetime, is_told: bool = False
) -> None:
    trouble = Alert(kind=kind, detail=detail, since=now)
    is_new = await db.fetchval(
        "INSERT INTO troubles VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true",
        kind,
        detail,
        trouble.since,
    )
    log.error("%s", trouble.worded(Translator("en")))
    if not is_new or is_told:
        return
    broken = {each.kind.removeprefix("platform:") for each in await current(db)}
    owners = sorted(
        await accounts.by_recency(db, owners=True),
        key=lambda each: each.platform in broken or each.is_blocking,
    )
    if owners and (owner := await people.get(db, owners[0].person_id)):
        await outbox.add(db, Recipient.of(owners[0]), trouble.worded(Translator(owner.language)))


async def clear(db: Db, *kinds: str) -> None:
    await db.execute("DELETE FROM troubles WHERE kind = ANY($1)", kinds)


async def current(db: Db) -> list[Alert]:
    return [Alert(**row) for row in await db.fetch("SELECT kind, detail, since FROM troubles ORDER BY since")]


async def last_heard(db: Db) -> dict[str, datetime | None]:
    """When each platform last answered a poll or a heartbeat."""
    return {row[0]: row[1] for row in await db.fetch("SELECT platform, heard_at FROM platforms ORDER BY 1")}
