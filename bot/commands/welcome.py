"""The guided welcome: the language, the time zone, an import, and a name. Any step can be ignored."""

from dataclasses import replace

from bot import locales
from bot.commands import confirmation, language, timezone
from bot.commands.base import Request
from bot.store import accounts
from bot.store.buttons import Choice
from memory import archive, people
from memory.archive import NewMessage
from memory.text import zones

_INDONESIAN_ZONES = ("WIB", "WITA", "WIT")
_LONGEST_ZONE = 40  # characters


def begin(request: Request) -> str:
    request.offer(*language.choices("/welcome language", is_final=True))
    return f"{request.say('start.welcome')}\n\n{request.say('start.language')}"


def is_zone(text: str) -> bool:
    return len(text) <= _LONGEST_ZONE and bool(zones.find(text))


async def go_on(request: Request) -> str:
    step, _, answer = request.argument.partition(" ")
    if step == "language" and (code := locales.supported(answer)):
        db, person = await request.transaction(), request.person
        await people.note_language_query(person.id, code).run(db)
        await people.fix_language(db, person.id, code if person.is_language_fixed else None)
        request.person = replace(person, language=code)
        return await _ask_zone(request)
    if step == "zone" and (zone := zones.find(answer)):
        return f"{await timezone.move_to(request, zone)}\n\n{await _offer_import_and_ask_name(request)}"
    return begin(request)


async def _ask_zone(request: Request) -> str:
    own = Choice(
        request.say("button.keep_zone", zone=request.zone.key), f"/welcome zone {request.zone.key}", True
    )
    request.offer(own)
    request.offer(*(Choice(name, f"/welcome zone {name}", is_final=True) for name in _INDONESIAN_ZONES))
    await confirmation.ask_for_words(request, "/welcome zone", can_cancel=False)
    return request.say("start.zone", time=f"{request.local(request.now):%H:%M}")


async def _offer_import_and_ask_name(request: Request) -> str:
    """The name is asked as part of the conversation, so the answer is understood and learned as any is."""
    say, db, person_id = request.say, await request.transaction(), request.person.id
    for account in await accounts.of_person(db, person_id):
        if account.id == request.item.account_id and (name := account.name.partition(" ")[0]):
            call_me = say("button.call_me", name=name)
            request.offer(Choice(call_me, f"/remember {call_me}", is_final=True))
    request.offer(request.choice("import", "/import"))
    at, question = await archive.present_query(person_id, request.now).run(db), say("start.name")
    asked = NewMessage(
        at=at, role="assistant", origin="scheduled", text=question, platform=request.item.platform
    )
    await archive.add(db, person_id, asked)
    return f"{say('start.import')}\n\n{question}"
