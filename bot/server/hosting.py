"""The server's side of one adapter: storing what it hands over, and noting how its platform is doing."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from bot import commands
from bot.locales import Translator
from bot.messages import Incoming
from bot.pipeline import admission
from bot.pipeline.ingest import ingest
from bot.platforms.base import Chat, Platform
from bot.services import alerts
from bot.settings.values import AllowList
from bot.store import accounts, inbox, outbox, platforms, troubles
from bot.store.outbox import Recipient
from bot.store.rate_limits import RateLimit
from memory import Memory, people
from memory.archive import platform_name
from memory.database.connection import TRANSIENT_ERRORS, Connection, transaction

log = logging.getLogger(__name__)

# Discord resets the token of a bot that logs in 1,000 times in a day.
LOGINS = RateLimit(name="logins", allowance=30, window=timedelta(hours=1))

_NOTE_EVERY = 10  # seconds
_LOGIN_RECHECK = 15


class PlatformHost:
    def __init__(self, memory: Memory, platform: Platform, allow: AllowList) -> None:
        self.menu = commands.menu()
        self._pool = memory.pool
        self._clock = memory.clock
        self._allow = allow
        self._platform = platform
        self._alert = f"platform:{platform.name}"
        self._noted_at = self._troubled_at = -math.inf

    async def accept(self, incoming: Incoming) -> None:
        try:
            await ingest(self._pool, incoming, self._allow, self._clock)
        except TRANSIENT_ERRORS:
            raise
        except Exception:  # offering it again would hold up everything behind it
            log.exception("A %s message could not be stored, and is skipped.", incoming.platform)
            async with transaction(self._pool) as db:
                account = await admission.account_of(db, incoming, self._allow)
                if account and await inbox.is_new(db, incoming):
                    await self._tell(db, account, "notice.not_stored")

    async def report_alive(self) -> None:
        if time.monotonic() - self._noted_at < _NOTE_EVERY:
            return
        now, name = self._clock(), self._platform.name
        with suppress(*TRANSIENT_ERRORS):
            async with transaction(self._pool) as db:
                before, kept = (await platforms.last_heard(db)).get(name), self._platform.keeps_messages
                await platforms.note_heard(db, name, now)
                # Two pollers take turns at being heard, so a trouble is over only when it has stayed away.
                if time.monotonic() - self._troubled_at > alerts.SILENT_AFTER.total_seconds():
                    await troubles.clear(db, self._alert)
                if before and kept and now - before > kept:
                    for account in await accounts.by_recency(db, platform=name):
                        await self._tell(db, account, "notice.missed", hours=kept // timedelta(hours=1))
            self._noted_at = time.monotonic()

    async def report_problem(self, problem: str) -> None:
        self._troubled_at = time.monotonic()
        with suppress(*TRANSIENT_ERRORS):
            async with transaction(self._pool) as db:
                await alerts.report(db, self._alert, problem, now=self._clock())

    async def chats(self) -> Sequence[Chat]:
        pool, name = self._pool, self._platform.name
        rows = await pool.fetch(
            """
            SELECT sender, address, last_incoming_id AS last_id, last_at AS since FROM accounts
            WHERE attached AND platform = $1
            """,
            name,
        )
        chats = [Chat(**row) for row in rows]
        if since := (await platforms.last_heard(pool)).get(name):
            chats += [
                Chat(sender=sender, address=None, last_id=None, since=since - alerts.SILENT_AFTER)
                for platform, sender in self._allow
                if platform == name and not await accounts.was_ever_attached(pool, name, sender)
            ]
        return chats

    async def before_login(self) -> None:
        while True:
            try:
                if await LOGINS.take(self._pool, self._platform.name, "the bot", self._clock()):
                    return
            except TRANSIENT_ERRORS:
                await asyncio.sleep(1)
            else:
                await self.report_problem(
                    f"Kenang has logged in {LOGINS.allowance} times in an hour, so it waits."
                )
                await asyncio.sleep(_LOGIN_RECHECK)

    async def _tell(self, db: Connection, account: accounts.Account, notice: str, **values: object) -> None:
        person = await people.get(db, account.person_id)
        text = Translator(person.language if person else None)(
            notice, platform=platform_name(account.platform), **values
        )
        await outbox.add(db, Recipient.of(account), text)
