"""Telling the owner and `kenang health` that nothing can be stored, without storing anything."""

import asyncio
import logging
import math
import time
from contextlib import suppress

from bot.app import App
from bot.locales import Translator
from bot.messages import Outgoing
from bot.platforms.base import SendLater, Undeliverable
from bot.services import alerts, health
from bot.store.accounts import Account
from memory import KenangError
from memory.database.connection import TRANSIENT_ERRORS, connect, is_refusing_writes

log = logging.getLogger(__name__)

_CHECK_SECONDS = 1
_REFRESH_SECONDS = 60
_REPEAT_SECONDS = 6 * 3600


async def watch(app: App) -> None:
    alarm = _Alarm(app)
    while True:
        if alarm.is_needed:
            await alarm.sound()
        if not alarm.is_needed:
            alarm.told_at = -math.inf  # the next time is news again
        await alarm.find_owner(_REFRESH_SECONDS)
        await asyncio.sleep(_CHECK_SECONDS)


class _Alarm:
    def __init__(self, app: App) -> None:
        self._app = app
        self._owner: tuple[Account, Translator] | None = None  # kept, since a full disk can stop Postgres
        self._found_at = self.told_at = -math.inf

    @property
    def is_needed(self) -> bool:
        return is_refusing_writes(self._app.pool) or health.is_disk_full(self._app.settings)

    async def find_owner(self, fresh_seconds: float) -> None:
        if time.monotonic() - self._found_at > fresh_seconds:
            with suppress(*TRANSIENT_ERRORS):
                self._owner, self._found_at = await alerts.owner(self._app.pool), time.monotonic()

    async def sound(self) -> None:
        """Keep the flag up for as long as it is needed, or until the connection is lost."""
        await self._tell_owner()
        with suppress(KenangError, *TRANSIENT_ERRORS):
            db = await connect(self._app.memory.database.url)
            try:
                while self.is_needed:
                    await health.flag_refused_writes(db)
                    await asyncio.sleep(_CHECK_SECONDS)
                    await self._tell_owner()
            finally:
                db.terminate()

    async def _tell_owner(self) -> None:
        if time.monotonic() - self.told_at < _REPEAT_SECONDS:
            return
        log.error("%s", Translator("en")("trouble.writes"))
        await self.find_owner(0)
        self.told_at = time.monotonic()
        if self._owner and (outlet := self._app.outlets.get(self._owner[0].platform)):
            account, say = self._owner
            try:
                await outlet.send(
                    Outgoing(
                        address=account.address, key=f"alarm-{int(time.time())}", text=say("trouble.writes")
                    )
                )
            except SendLater:
                self.told_at -= _REPEAT_SECONDS - _REFRESH_SECONDS
            except Undeliverable as error:
                log.warning("The owner cannot be told: %s", error)
