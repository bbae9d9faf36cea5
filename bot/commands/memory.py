"""/memory: the claims, each with the words that it came from, and correcting, retiring or restoring one."""

import math
from typing import get_args

from bot.commands import entries, remember
from bot.commands.base import Request
from bot.services import notes
from memory import claims
from memory.claims import Claim, edits
from memory.claims.timeline import ClaimType
from memory.learning.writeback import backlog
from memory.text import one_line
from memory.text.ids import parse_id

_PAGE = 12
_CHANGES = ("show", "fix", "retire", "restore")


async def show_or_change(request: Request) -> str:
    match one_line(request.argument).split(" ", 2):
        case [""]:
            return await _page(request, 1)
        case [page] | ["page", page] if page.isdecimal() and parse_id(page):
            return await _page(request, int(page))
        case [number] if parse_id(number):
            return await _change(request, "show", number, "")
        case [change, number, *value] if change.lower() in _CHANGES and parse_id(number):
            return await _change(request, change.lower(), number, "".join(value))
    found = await claims.related_to(request.pool, request.person.id, request.argument[:1000], _PAGE)
    return "\n\n".join(entries.claim(request, claim) for claim in found) or request.say("memory.no_match")


async def _page(request: Request, number: int) -> str:
    say, pool, person_id = request.say, request.pool, request.person.id
    pages = math.ceil(await claims.count(pool, person_id) / _PAGE)
    number = max(min(number, pages), 1)
    known = await claims.current(pool, person_id, _PAGE, offset=(number - 1) * _PAGE)
    sections = [say("memory.heading" if known else "memory.nothing")]
    for kind in get_args(ClaimType):
        listed = [entries.claim(request, claim) for claim in known if claim.type == kind]
        if listed:
            sections.append("\n".join([say(f"memory.types.{kind}"), *listed]))
    if pages > 1:
        sections.append(say("memory.page", page=number, pages=pages, next=number % pages + 1))
    if known:
        sections.append(say("memory.usage", number=known[0].id))
    if await backlog.make_due(pool, person_id):
        sections.append(say("memory.noting"))
    return "\n\n".join(sections)


async def _change(request: Request, change: str, number: str, value: str) -> str:
    say, person_id, db = request.say, request.person.id, await request.transaction()
    found = await claims.fetch(db, person_id, [parse_id(number) or 0])
    if found and change == "restore":
        return await _restore(request, found[0])
    if not found or (change != "show" and found[0].ending):
        return say("memory.unknown", number=number.removeprefix("#"))
    [claim] = found
    if change == "show":
        return await _details(request, claim)
    if change == "retire":
        await edits.retire(db, person_id, claim, request.now)
        return say("memory.retired", fact=claim.wording)
    if not value:
        return say("memory.usage", number=claim.id)
    if refusal := await notes.why_refused(db, person_id, value, say):
        return refusal
    fact = await edits.correct(db, person_id, claim, remember.as_message(request, value))
    fixed = say("memory.fixed", fact=fact.wording)
    return f"{fixed}\n{say('memory.also_renamed')}" if fact.value_key else fixed


async def _restore(request: Request, claim: Claim) -> str:
    if claim.ending in (None, "passed"):
        return request.say("memory.not_ended", number=claim.id)
    await edits.restore(await request.transaction(), request.person.id, claim, request.now)
    return request.say("memory.restored", fact=claim.wording)


async def _details(request: Request, claim: Claim) -> str:
    say, person_id, db = request.say, request.person.id, await request.transaction()
    lines = [entries.fact(request, claim)]
    for each in await claims.source_quotes(db, person_id, claim):
        lines.append(f"   “{each.quote}” ({request.stamp(each.at, each.platform)})")
        if each.accepted:
            lines.append(f"   {say('memory.accepted', proposal=one_line(each.accepted))}")
    for each in await claims.ending_quotes(db, person_id, claim):
        ended = say("memory.ended_by", quote=each.quote, when=request.stamp(each.at, each.platform))
        lines.append(f"{ended} {say('memory.undo', number=claim.id)}")
    if earlier := await claims.history(db, person_id, claim):
        lines += ["", say("memory.history"), *(entries.claim(request, each) for each in earlier)]
    return "\n".join(lines)
