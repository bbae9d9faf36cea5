"""/import: previewing a chat export that was sent as a file, and then learning from it or undoing it."""

from dataclasses import replace
from datetime import timedelta
from typing import cast, get_args

from bot.commands import confirmation
from bot.commands.base import Request
from bot.services import import_jobs, importing
from bot.services.importing import Upload
from bot.store import confirmations
from bot.store.buttons import Choice
from memory.archive import media
from memory.learning.writeback import relearning
from memory.learning.writeback.backlog import Batching
from memory.lifecycle.importers import ledger
from memory.lifecycle.importers.entries import DateOrder
from memory.lifecycle.importers.owner import OwnerUnknown
from memory.lifecycle.importers.whatsapp_dates import DatesAmbiguous
from memory.text.files import Unreadable
from memory.text.ids import parse_id

_NAMES_OFFERED = 4


async def answer(request: Request) -> str:
    """Any argument but "learn" and "undo" is the date order or the user's name, for the upload that waits."""
    match request.argument.lower().split():
        case ["learn" | "pelajari"]:
            return await _offer_to_learn(request)
        case ["undo" | "batalkan"]:
            return await _offer_to_undo(request, None)
        case ["undo" | "batalkan", number] if parse_id(number):
            return await _offer_to_undo(request, parse_id(number))
    upload = await importing.find_upload(request.pool, request.person.id, is_confirmed=False)
    if upload is None:
        usage = request.say("import.usage", megabytes=media.LARGEST // 2**20)
        return f"{request.say('import.none_waiting')} {usage}" if request.argument else usage
    if request.argument.lower() in get_args(DateOrder):
        return await preview(request, replace(upload, dates=cast(DateOrder, request.argument.lower())))
    return await preview(request, replace(upload, me=request.argument or upload.me))


async def preview(request: Request, upload: Upload) -> str:
    """Do a dry run, then ask for /confirm or for whatever is still unknown."""
    say, person = request.say, request.person
    if request.item.is_private:
        return say("remember.private")
    if person.id in await importing.people_due(request.pool):
        return say("import.busy")
    try:
        report = await upload.run(request.memory, person, is_dry_run=True)
    except Unreadable as error:
        return importing.refusal(say, error)
    except OwnerUnknown as unknown:
        text, is_ready = say("import.who", names=", ".join(unknown.names), first=unknown.names[0]), False
        for name in unknown.names[:_NAMES_OFFERED]:
            request.offer(Choice(name, f"/import {name}", is_final=True))
    except DatesAmbiguous as ambiguous:
        request.offer(*(request.choice(order, f"/import {order}", is_final=True) for order in ("dmy", "mdy")))
        text, is_ready = say("import.dates", example=ambiguous.example), False
    else:
        text, is_ready = importing.describe(say, report, "import.preview"), True
        if not report.added.total():
            return text
        text += f"\n\n{say('import.ask', name=say.name(person), minutes=confirmations.MINUTES)}"
    until = request.now + timedelta(minutes=confirmations.MINUTES)
    await importing.save_upload(await request.transaction(), person.id, upload, until)
    if is_ready:
        await confirmation.ask(request, "import", "")
    else:
        await confirmation.withdraw(request)
    return text


async def _offer_to_learn(request: Request) -> str:
    say, person = request.say, request.person
    if await import_jobs.is_running(request.pool, person.id):
        return say("import.at_work")
    batching = Batching.in_bulk(request.models.writeback_profile)
    if not (cost := await relearning.cost(request.pool, person.id, "imported", batching)).messages:
        return say("import.nothing_to_learn")
    await confirmation.ask(request, "import", "learn")
    lines = [say("import.cost", messages=cost.messages, calls=cost.calls, tokens=cost.tokens)]
    if not person.is_owner and cost.tokens > request.settings.background_tokens:
        lines.append(say("import.slowly", tokens=request.settings.background_tokens))
    return " ".join([*lines, say("confirm.ask", minutes=confirmations.MINUTES)])


async def _offer_to_undo(request: Request, import_id: int | None) -> str:
    say, person = request.say, request.person
    if person.id in await importing.people_due(request.pool):
        return say("import.at_work")
    if (found := await ledger.latest(request.pool, person.id, None, import_id)) is None:
        return say("import.nothing_to_undo")
    await confirmation.ask(request, "import", str(found.id))
    what = say(
        "import.undo", source=found.formats, when=request.stamp(found.at), count=found.messages[person.name]
    )
    return f"{what} {say('confirm.ask', minutes=confirmations.MINUTES)}"


async def begin(request: Request) -> str:
    """The argument is "learn", the id of an import to undo, or nothing for the upload that waits."""
    db = await request.transaction()
    if request.argument:
        undoes = parse_id(request.argument)
        await import_jobs.begin(db, request.item.sender, undoes=undoes)
        return request.say("import.undoing" if undoes else "import.learning")
    if not await importing.confirm(db, request.person.id):
        return request.say("confirm.nothing")
    await request.wake(db, "import", request.person.id)
    return request.say("import.begun")
