"""/memory: the claims, each with the words that it came from, and changing one."""

import math
from collections.abc import Sequence
from typing import get_args

from bot.commands import confirmation, entries, forget, lists
from bot.commands.base import Request
from bot.services import correcting as wording
from bot.services.forget_question import Question
from bot.store.buttons import Choice
from memory import claims
from memory.claims import Claim
from memory.claims.timeline import ClaimType
from memory.learning.writeback import backlog
from memory.lifecycle import correcting
from memory.lifecycle.correcting import Changed, Refused
from memory.lifecycle.forgetting.selection import Selection, key
from memory.text import one_line
from memory.text.ids import parse_id

_PAGE = lists.PAGE
_EDITS = ("fix", "label", "kind", "about")
_CHANGES = ("show", "retire", "restore", "forget", *_EDITS)


async def show_or_change(request: Request) -> str:
    try:
        return await _answer(request)
    except Refused as refused:
        return wording.refusal(request.say, refused)


async def _answer(request: Request) -> str:
    first, *rest = one_line(request.argument).split(" ", 2)
    match first.lower(), *rest:
        case [""]:
            return await _page(request, 1)
        case [page] | ["page", page] if page.isdecimal() and parse_id(page):
            return await _page(request, int(page))
        case [number] if parse_id(number):
            return await _change(request, "show", number, "")
        case [change, number, *value] if change in _CHANGES and parse_id(number.rstrip(",")):
            if change not in _EDITS and value:
                return _with_changes(request, request.say("memory.one_at_a_time"), number.strip("#,"))
            return await _change(request, change, number, "".join(value))
        case ["past", *words]:
            return await _past(request, " ".join(words))
        case ["undo"]:
            return _undone(
                request, await correcting.undo(await request.transaction(), request.person.id, request.now)
            )
        case [change] if change in _CHANGES:
            return request.say("memory.changes", number=12)
        # "iphone 15" is a search if some fact has that word, and otherwise a change that we do not know.
        case [word, number, *_] if (id_ := parse_id(number)) and not await _search(request, word):
            for claim in await claims.fetch(request.pool, request.person.id, [id_]):
                request.offer(*_actions(request, claim))
            return _with_changes(request, request.say("memory.unknown_change", word=word[:40]), str(id_))
    found = await _search(request, request.argument)
    _offer(request, found)
    return "\n\n".join(entries.claim(request, claim) for claim in found) or request.say("memory.no_match")


def _with_changes(request: Request, refusal: str, number: str) -> str:
    return f"{refusal}\n{request.say('memory.changes', number=number)}"


async def _search(request: Request, words: str) -> list[Claim]:
    return await claims.search(request.pool, request.person.id, words[:1000], _PAGE)


def _actions(request: Request, claim: Claim) -> list[Choice]:
    changes = ("restore", "forget") if claim.ending else ("fix", "retire", "forget")
    return [request.choice(each, f"/memory {each} {claim.id}") for each in changes]


def _offer(request: Request, listed: Sequence[Claim]) -> None:
    by_id = {claim.id: claim for claim in listed}
    lists.offer_items(request, list(by_id), lambda id_: _actions(request, by_id[id_]), "/memory show")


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
    _offer(request, sorted(known, key=lambda claim: get_args(ClaimType).index(claim.type)))
    lists.offer_pages(request, "/memory", number, has_more=number < pages)
    if pages > 1:
        sections.append(say.page(number, pages, "/memory"))
    if known:
        sections.append(say("memory.usage", number=known[0].id))
    if await backlog.make_due(pool, person_id):
        sections.append(say("memory.noting"))
    return "\n\n".join(sections)


async def _past(request: Request, words: str) -> str:
    """Facts that no longer hold: a page of them, or those with some words."""
    say, page = request.say, parse_id(words) if len(words) < 4 else None
    offset = (max(page or 1, 1) - 1) * _PAGE
    if words and not page:
        found = await claims.search(request.pool, request.person.id, words[:1000], _PAGE, only_past=True)
    else:
        found = await claims.past(request.pool, request.person.id, _PAGE + 1, offset)
    if not found:
        return say("memory.no_past")
    sections = [say("memory.past"), *(entries.claim(request, each) for each in found[:_PAGE])]
    _offer(request, found[:_PAGE])
    if page or not words:
        lists.offer_pages(request, "/memory past", page or 1, has_more=len(found) > _PAGE)
    if len(found) > _PAGE and (page or not words):
        sections.append(say("memory.more_past", next=(page or 1) + 1))
    return "\n\n".join([*sections, say("memory.past_usage", number=found[0].id)])


async def _change(request: Request, change: str, number: str, words: str) -> str:
    say, person_id, now = request.say, request.person.id, request.local(request.now)
    found = await claims.fetch(request.pool, person_id, [parse_id(number) or 0])
    if not found:
        return say("memory.unknown", number=number.removeprefix("#"))
    [claim] = found
    if change == "forget":
        return await forget.ask(request, Question(Selection.of(key("fact", claim.id))))
    db = await request.transaction()
    if change == "show":
        request.offer(*_actions(request, claim))
        return await _details(request, claim)
    if change == "retire":
        return _told(
            request,
            say("memory.retired", fact=say.fact(claim)),
            await correcting.retire(db, person_id, claim, now),
        )
    if change == "restore":
        return _told(
            request,
            say("memory.restored", fact=say.fact(claim)),
            await correcting.restore(db, person_id, claim, now),
        )
    return await _edit(request, claim, change, words)


async def _edit(request: Request, claim: Claim, part: str, words: str) -> str:
    say, db = request.say, await request.transaction()
    if not words and part == "fix" and not claim.ending:
        request.refuse_if_private()
        await confirmation.ask_for_words(request, f"/memory fix {claim.id}")
        return say("memory.new_value", fact=say.fact(claim))
    if not words:
        return say("memory.changes", number=claim.id)
    if part == "kind" and not wording.kind_named(words):
        return say("memory.kinds", kinds=", ".join(get_args(ClaimType)), number=claim.id)
    request.refuse_if_private()
    changed = await correcting.correct(
        db,
        request.person.id,
        claim,
        request.local(request.now),
        value=words if part == "fix" else None,
        kind=wording.kind_named(words) if part == "kind" else None,
        attribute=wording.attribute_named(words) if part == "label" else None,
        subject=wording.subject_named(words) if part == "about" else None,
    )
    return _told(request, say("memory.renamed" if changed.named else "memory.fixed"), changed)


def _undone(request: Request, changed: Changed) -> str:
    back = [
        *(entries.fact(request, each) for each in changed.facts),
        *(each.rule for each in changed.lessons),
    ]
    return "\n".join([request.say("memory.undone"), *back[:_PAGE]])


def _told(request: Request, headline: str, changed: Changed) -> str:
    facts = [
        f"{entries.fact(request, each)} · {request.say(f'memory.types.{each.type}')}"
        for each in changed.facts[:_PAGE]
    ]
    return "\n".join(
        [headline, *facts, *wording.consequences(request.say, changed), request.say("memory.can_undo")]
    )


async def _details(request: Request, claim: Claim) -> str:
    say, person_id, db = request.say, request.person.id, await request.transaction()
    lines = [entries.fact(request, claim)]
    for each in await claims.source_quotes(db, person_id, claim):
        lines.append(entries.source(request, each.quote, each.at, each.platform, claim.attribute))
        if each.accepted:
            lines.append(f"   {say('memory.accepted', proposal=one_line(each.accepted))}")
    for each in await claims.ending_quotes(db, person_id, claim):
        ended = say("memory.ended_by", quote=each.quote, when=request.stamp(each.at, each.platform))
        lines.append(f"{ended} {say('memory.undo', number=claim.id)}")
    if earlier := await claims.history(db, person_id, claim):
        lines += ["", say("memory.history"), *(entries.claim(request, each) for each in earlier)]
    return "\n".join(lines if claim.ending else [*lines, "", say("memory.changes", number=claim.id)])
