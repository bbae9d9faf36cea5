"""/people: the people, pets and things that facts are about, and renaming, merging or splitting one."""

import itertools

from bot.commands import entries, lists
from bot.commands.base import Request
from bot.services import correcting as wording
from memory import claims
from memory.claims import attributes, entities, statements
from memory.claims.entities import Entity
from memory.lifecycle import correcting
from memory.text import one_line, sensitive, terms
from memory.text.ids import parse_id

_PAGE = 30


async def show_or_change(request: Request) -> str:
    say, db, argument = request.say, await request.transaction(), one_line(request.argument)
    await statements.lock(db, request.person.id)
    known = {each.id: each for each in await entities.with_facts(db, request.person.id)}
    verb, *rest = argument.split(" ")
    if not known:
        return say("people.nothing")
    if not argument or (verb.lower() == "page" and rest and parse_id(rest[0])):
        return _listed(request, list(known.values()), parse_id("".join(rest[:1])) or 1)
    if parse_id(argument):
        verb, rest = "show", [argument]
    change = {"show": _show, "rename": _rename, "merge": _merge, "split": _split}.get(verb.lower())
    if not change:
        return _looked_up(request, list(known.values()), argument)
    if not rest or not parse_id(rest[0]):
        return say("people.usage")
    if not (entity := known.get(parse_id(rest[0]) or 0)):
        return say("people.unknown", number=rest[0].removeprefix("#"))
    return await change(request, entity, rest[1:], known)


def _line(request: Request, entity: Entity) -> str:
    say = request.say
    relation = say.attribute(entity.relation or entity.former_relation)
    if entity.former_relation and not entity.has_died:
        relation = say("people.former", relation=relation)
    details = [each for each in (relation, entity.has_died and say.attribute(attributes.DIED)) if each]
    if entity.nicknames:
        details.append(say("people.also_called", names=", ".join(entity.nicknames)))
    return f"#{entity.id} {entity.name}" + (f" ({'; '.join(details)})" if details else "")


def _listed(request: Request, known: list[Entity], page: int) -> str:
    say = request.say
    known.sort(key=lambda each: (each.kind not in ("person", "pet"), terms.fold(each.name), each.id))
    shown, paging = lists.page_of(request, known, "/people page", page, size=_PAGE)
    lines = [_line(request, each) for each in shown]
    return "\n\n".join([say("people.heading"), "\n".join(lines), *paging, say("people.usage")])


def _looked_up(request: Request, known: list[Entity], words: str) -> str:
    lines = [line for each in known if terms.fold(words) in terms.fold(line := _line(request, each))]
    return "\n".join(lines[:_PAGE]) or f"{request.say('people.no_match')}\n\n{request.say('people.usage')}"


async def _show(request: Request, entity: Entity, words: list[str], _: dict[int, Entity]) -> str:
    if words:
        return _not_understood(request)
    facts = await claims.about(await request.transaction(), request.person.id, entity.key, _PAGE)
    return "\n\n".join([_line(request, entity), *(entries.claim(request, each) for each in facts)])


async def _rename(request: Request, entity: Entity, words: list[str], _: dict[int, Entity]) -> str:
    name = " ".join(words)
    if refusal := _why_refused(request, name):
        return refusal
    changed = await correcting.rename(
        await request.transaction(), request.person.id, entity, name, request.now
    )
    renamed = request.say("people.renamed", old=entity.name, new=name)
    return "\n".join([renamed, *wording.consequences(request.say, changed)])


async def _merge(request: Request, entity: Entity, words: list[str], known: dict[int, Entity]) -> str:
    number = parse_id(words[-1]) if words else None  # "merge 3 into 5" will do too
    if (
        not number
        or number == entity.id
        or len(words) > 2
        or parse_id(words[0].rstrip(",")) not in (None, number)
    ):
        return _not_understood(request)
    if not (into := known.get(number)):
        return request.say("people.unknown", number=number)
    await correcting.merge(await request.transaction(), request.person.id, entity, into, request.now)
    return request.say("people.merged", absorbed=entity.label, into=into.name, number=into.id)


async def _split(request: Request, entity: Entity, words: list[str], _: dict[int, Entity]) -> str:
    say, db, person_id = request.say, await request.transaction(), request.person.id
    ids = list(itertools.takewhile(bool, (parse_id(word.rstrip(",")) or 0 for word in words)))
    name = " ".join(words[len(ids) :]) or entity.name
    moved = await claims.fetch(db, person_id, ids)
    theirs = {each.id for each in moved if entity.key in (each.subject_key, each.value_key)}
    if not ids:
        return say("people.usage")
    if strays := [each for each in ids if each not in theirs]:
        return say("people.not_theirs", fact=strays[0], name=entity.label, number=entity.id)
    if refusal := _why_refused(request, name):
        return refusal
    new = await correcting.split(db, person_id, entity, moved, name, request.now)
    return say("people.split", name=name, number=new.id)


def _not_understood(request: Request) -> str:
    return f"{request.say('notice.not_understood')}\n{request.say('people.usage')}"


def _why_refused(request: Request, name: str) -> str | None:
    if not name:
        return request.say("people.usage")
    if len(name) > entities.LONGEST_NAME:
        return request.say("people.too_long", limit=entities.LONGEST_NAME)
    request.refuse_if_private()
    return request.say("memory.refused.secret") if sensitive.is_secret(name) else None
