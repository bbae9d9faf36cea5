"""Telling the owner what is wrong with the server, once for each problem. /status lists them all."""

import logging
from datetime import datetime, timedelta

from bot.locales import Translator
from bot.store import accounts, outbox, troubles
from bot.store.outbox import Recipient
from bot.store.troubles import Trouble
from memory import people
from memory.archive import platform_name
from memory.database.connection import Connection

log = logging.getLogger(__name__)

SILENT_AFTER = timedelta(minutes=2)  # a platform is polled at least twice a minute


def describe(say: Translator, trouble: Trouble) -> str:
    kind, _, platform = trouble.kind.partition(":")
    summary = say(f"trouble.{kind}", platform=platform_name(platform))
    return f"{summary} {trouble.detail}".strip()


async def report(
    db: Connection, kind: str, detail: str = "", *, now: datetime, already_notified: bool = False
) -> None:
    """Log and store a problem. If it is new, message the owner, on an account that works if there is one."""
    trouble = Trouble(kind=kind, detail=detail, since=now)
    is_new = await troubles.add(db, trouble)
    log.error("%s", describe(Translator("en"), trouble))
    if not is_new or already_notified:
        return
    broken = {each.kind.removeprefix("platform:") for each in await troubles.current(db)}
    owner_accounts = sorted(
        await accounts.by_recency(db, owners=True),
        key=lambda each: each.platform in broken or each.is_blocking,
    )
    if owner_accounts and (owner := await people.get(db, owner_accounts[0].person_id)):
        await outbox.add(db, Recipient.of(owner_accounts[0]), describe(Translator(owner.language), trouble))
