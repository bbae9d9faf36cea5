"""A turn that failed. The person is told, their message stays, and nothing of it enters the conversation."""

import logging
from collections.abc import Sequence
from datetime import datetime

from bot.locales import Translator
from bot.pipeline import routines
from bot.services import alerts
from bot.store import inbox, outbox
from bot.store.inbox import InboxItem
from memory import Person, archive
from memory.archive import private
from memory.database.connection import Connection
from memory.database.leases import Lease
from memory.learning.writeback import backlog
from memory.models.chat import ModelFailed, ModelRefused, OutOfCredit
from memory.usage import CeilingReached, TokenLimitReached

log = logging.getLogger(__name__)

_ATTEMPTS = 3  # at a turn that breaks our own code
_LASTING = 4  # failures of the model, which take half a minute


async def handle(
    lease: Lease, person: Person, turn: Sequence[InboxItem], error: Exception, now: datetime
) -> None:
    say = Translator(person.language)
    at_terminal = turn[0].account_id is None  # where nobody can be answered later
    async with lease.transaction() as db:
        if turn[0].routine_id:
            is_known = isinstance(error, ModelFailed | TokenLimitReached)
            log.warning("A routine failed. %s", error if is_known else "", exc_info=not is_known and error)
            await routines.fail(db, person, turn[0], error, now)
        elif isinstance(error, ModelFailed) and error.cause == "hearing":  # its reader soon gives up
            log.warning("%s", error)
            await inbox.retry_later(db, person.id, turn)
        elif isinstance(error, ModelFailed):
            is_explained = at_terminal and error.cause != "failing"
            log.log(logging.INFO if is_explained else logging.ERROR, "%s", error)
            reason = f" {say(f'model.{error.cause}')}" if person.is_owner or at_terminal else ""
            if isinstance(error, ModelRefused):
                await _set_aside(db, person, turn, say("notice.set_aside") + reason)
            elif at_terminal:
                await _give_up(db, turn, say("notice.model_failed") + reason)
            else:
                notice = "notice.ceiling" if isinstance(error, CeilingReached) else "notice.model_away"
                await _wait_for_model(db, person, say(notice) + reason)
                await _alert_owner(db, person, error, turn[0].failures, now)
        else:
            log.error("A turn failed.", exc_info=error)
            if at_terminal or turn[0].failures + 1 >= _ATTEMPTS:
                await _give_up(db, turn, say("notice.crashed"))
            else:
                await inbox.retry_later(db, person.id, turn)


async def _alert_owner(
    db: Connection, person: Person, error: ModelFailed, failures: int, now: datetime
) -> None:
    """Alert the owner to a lasting failure, unless the notice for their own message gave the reason."""
    if isinstance(error, OutOfCredit | CeilingReached):
        await alerts.report(db, error.cause, now=now, already_notified=person.is_owner and not failures)
    elif failures >= _LASTING:
        await alerts.report(db, "model", str(error), now=now, already_notified=person.is_owner)


async def _set_aside(db: Connection, person: Person, turn: Sequence[InboxItem], notice: str) -> None:
    """Keep a refused turn out of the recent messages and of learning, or the model would refuse those too."""
    await inbox.finish(db, turn)
    await outbox.add(db, turn[-1].sender, notice, is_error=True)
    await archive.set_aside(db, person.id, inbox.message_ids(turn))
    for item in turn:
        if item.private_id:
            await private.revise(db, person.id, item.private_id, None)


async def abandon(db: Connection, platform: str, address: str) -> None:
    """Say nothing more to an address that has gone. What was said there is still kept and learned from."""
    await outbox.discard(db, platform, address)
    for person_id, message_id in await inbox.discard(db, platform, address):
        await backlog.enqueue(db, person_id, [message_id] if message_id else [])


async def _give_up(db: Connection, turn: Sequence[InboxItem], notice: str) -> None:
    await inbox.finish(db, turn)
    await outbox.add(db, turn[-1].sender, notice, is_error=True)
    await backlog.enqueue(db, turn[0].person_id, inbox.unlearned_ids(turn))


async def _wait_for_model(db: Connection, person: Person, notice: str) -> None:
    """Put off all of the person's messages, and say so once to each account that is waiting."""
    messages = [item for item in await inbox.waiting(db, person.id) if not (item.command or item.routine_id)]
    await inbox.retry_later(db, person.id, messages)
    told = {item.account_id for item in messages if item.failures}
    for item in messages:
        if item.account_id not in told:
            told.add(item.account_id)
            await outbox.add(db, item.sender, notice, is_error=True)
