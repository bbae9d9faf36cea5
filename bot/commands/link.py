"""/link and /unlink: one memory on several accounts."""

import re
from dataclasses import replace
from datetime import timedelta

from bot.commands import confirmation
from bot.commands.base import Markdown, Request
from bot.services import linking
from bot.store import accounts, codes, confirmations, inbox
from bot.store.accounts import Account
from bot.store.tables import TABLES
from memory import Person, archive, people
from memory.database.connection import Connection
from memory.lifecycle.merge import merge

_CODE_MINUTES = 15


async def link(request: Request) -> str:
    if request.argument:
        return await _redeem(request, codes.digest(request.argument), may_merge=False)
    db = await request.transaction()
    code = await codes.issue(db, request.person.id, request.now + timedelta(minutes=_CODE_MINUTES))
    name = re.sub(r"[\\`*_~|\[\]<>&]", r"\\\g<0>", request.say.name(request.person))
    return Markdown(request.say("link.code", code=code, minutes=_CODE_MINUTES, name=name))


async def merge_confirmed(request: Request) -> str:
    return await _redeem(request, request.argument, may_merge=True)


async def _redeem(request: Request, code_digest: str, *, may_merge: bool) -> str:
    db, say, source = await request.transaction(), request.say, request.person
    if (account := await _own_account(request, db)) is None:
        return say("link.terminal")
    target = await linking.check(db, account.platform, account.sender, code_digest, request.now, say)
    if not isinstance(target, Person):
        return target
    if target.id == source.id:
        return say("link.already", name=say.name(target))

    await people.lock_exclusively(db, source.id, target.id)  # so that neither gains a history while we look
    has_history = await archive.size(db, source.id)
    if has_history and not may_merge and await _needs_consent(db, source, target):
        await confirmation.ask(request, "link", code_digest)
        return say("link.ask", name=say.name(target), minutes=confirmations.MINUTES)

    await codes.redeem(db, code_digest)
    if has_history:
        await merge(db, TABLES, source.id, target.id)
    else:
        await _leave_empty_memory(db, source, account, target)
    request.item = replace(request.item, person_id=target.id)
    await linking.tell_other_accounts(db, target, account, "link.told")
    await inbox.wake(db, target.id)
    return say("link.done", name=say.name(target))


async def _needs_consent(db: Connection, source: Person, target: Person) -> bool:
    """Check whether a merge needs /confirm.

    One tap on somebody's link must not mix two histories, show them one, or make them the owner.
    """
    return bool(
        source.is_owner or await archive.size(db, target.id) or await accounts.of_person(db, target.id)
    )


async def _leave_empty_memory(db: Connection, source: Person, account: Account, target: Person) -> None:
    await accounts.move(db, account, target.id)
    if not source.is_owner and not await accounts.of_person(db, source.id):
        await merge(db, TABLES, source.id, target.id, adds_history=False)


async def unlink(request: Request) -> str:
    db, say = await request.transaction(), request.say
    if (account := await _own_account(request, db)) is None:
        return say("link.terminal")
    if len(await accounts.of_person(db, request.person.id)) == 1:
        return say("unlink.last")
    await accounts.detach(db, account)
    await linking.tell_other_accounts(db, request.person, account, "unlink.told")
    return say("unlink.done", name=say.name(request.person))


async def _own_account(request: Request, db: Connection) -> Account | None:
    attached = await accounts.of_person(db, request.person.id)
    return next((account for account in attached if account.id == request.item.account_id), None)
