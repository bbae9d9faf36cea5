"""/forget: shows what would go, lets that be narrowed or widened, and erases it after /confirm."""

import re
from datetime import datetime

from bot.commands import confirmation, lists
from bot.commands.base import Request
from bot.messages import Incoming
from bot.services import erasing, forget_question
from bot.services.forget_question import EVERYTHING, Question
from bot.store import confirmations, inbox
from memory import archive, claims
from memory.database.connection import Connection
from memory.lifecycle.forgetting import Selection, finding
from memory.lifecycle.forgetting.selection import LONGEST_PHRASE, key
from memory.text import one_line, terms
from memory.text.ids import parse_id
from memory.text.languages import cue

_ADJUSTMENT = re.compile(r"(keep|also|list)((?:[ ,]+#?\d{1,6}(?:-\d{1,6})?)*)", re.ASCII)
_NUMBERED = re.compile(r"(?:(fact|message) #?|#)(\d{1,17})", re.ASCII)


async def point(db: Connection, person_id: int, argument: str, incoming: Incoming, _: datetime) -> str:
    """Sent as a reply, it means the message that it replies to. Only its arrival tells which that is."""
    if not (incoming.replies_to or incoming.quoted) or (argument and not _is_pointing(argument)):
        return argument
    message_id = await inbox.replied_to(db, person_id, incoming)
    if not message_id and (message := await finding.quoted(db, person_id, incoming.quoted or "")):
        message_id = message.id
    return f"message {message_id or 0}"


def _is_pointing(argument: str) -> bool:
    return bool(cue("that").fullmatch(argument.lower()))


async def preview(request: Request) -> str:
    say, phrase = request.say, one_line(request.argument)
    if len(phrase) > LONGEST_PHRASE or not terms.words(phrase):
        return say("forget.usage", limit=LONGEST_PHRASE)
    earlier = await forget_question.open_in(request.pool, request.item.sender, request.now)
    if (adjustment := _ADJUSTMENT.fullmatch(phrase.lower())) and isinstance(earlier, Question):
        return await _adjust(request, earlier, *adjustment.groups())
    by_name = earlier and re.match(r"(keep|also)[ ,:]", phrase.lower())
    if by_name and isinstance(earlier, Question):  # or "keep Odile" would offer to erase her
        return say("forget.unknown_number", most=len(earlier.numbered))
    if by_name or (adjustment and (adjustment[2] or adjustment[1] == "list")):
        return say("forget.no_list" if earlier else "forget.no_preview")
    shown = await _preview_anew(request, phrase)
    return f"{shown}\n\n{say('forget.replaced')}" if earlier else shown


async def _preview_anew(request: Request, phrase: str) -> str:
    if phrase.lower() in EVERYTHING:
        return await _preview_everything(request)
    if not (selection := await _meant(request, phrase)):
        await confirmation.take(request)
        return request.say("forget.no_message")
    shown = await ask(request, Question(selection))
    is_empty_day = selection.chosen.values("words") and _day_in(request, phrase)
    return f"{request.say('forget.empty_day')}\n\n{shown}" if is_empty_day else shown


async def _preview_everything(request: Request) -> str:
    say, db, person_id = request.say, await request.transaction(), request.person.id
    messages, facts = await archive.size(db, person_id), await claims.count(db, person_id)
    await confirmation.ask(request, "forget", EVERYTHING[0])
    what = say("forget.everything", messages=messages, facts=facts)
    return f"{what}\n\n{say('forget.ask', minutes=confirmations.MINUTES)}"


async def _meant(request: Request, phrase: str) -> Selection | None:
    """A fact, a message or a day, if the phrase names one that there is; or else its words."""
    pool, person_id = request.pool, request.person.id
    if numbered := _NUMBERED.fullmatch(phrase.lower()):
        ids = [int(numbered[2])]
        if numbered[1] == "message":
            return Selection.of(key("message", *ids)) if await archive.fetch(pool, person_id, ids) else None
        if await claims.fetch(pool, person_id, ids):
            return Selection.of(key("fact", *ids))
    if _is_pointing(phrase):
        said = await finding.last_said(pool, person_id, until=request.now)
        return Selection.of(key("message", *said)) if said else None
    day = _day_in(request, phrase)
    if day and await finding.on_days(pool, person_id, Selection.of(day).chosen.values("day")):
        return Selection.of(day)
    return Selection.of(key("words", phrase))


def _day_in(request: Request, phrase: str) -> str | None:
    return None if phrase.startswith(('"', "“")) else erasing.day_in(phrase, request.local(request.now))


async def _adjust(request: Request, question: Question, verb: str, listed: str) -> str:
    ranges = [[int(each) for each in found if each] for found in re.findall(r"(\d+)(?:-(\d+))?", listed)]
    if verb == "list":
        return await ask(request, question, page=max(ranges[0][0], 1) if ranges else 1)
    if not ranges or not all(1 <= each[0] <= each[-1] <= len(question.numbered) for each in ranges):
        return request.say("forget.unknown_number", most=len(question.numbered))
    keys = [key for each in ranges for key in question.numbered[each[0] - 1 : each[-1]]]
    before = question.selection
    selection = before.keeping(keys) if verb == "keep" else await _with_more(request, before, keys)
    return await ask(request, Question(selection, question.numbered))


async def _with_more(request: Request, selection: Selection, keys: list[str]) -> Selection:
    """What was kept goes as it would have, perhaps only in part. If it would not have, it is added."""
    kept = selection.kept.all.intersection(keys)
    selection = selection.not_keeping(kept).adding(set(keys) - kept)
    if not kept:
        return selection
    shown = await erasing.preview(request.memory, request.person.id, selection)
    return selection.adding(kept.difference(each.key for each in shown.items))


async def ask(request: Request, question: Question, page: int = 0) -> str:
    """Show the preview, in place of any that was open."""
    shown = await erasing.preview(request.memory, request.person.id, question.selection)
    question = question.showing(shown)
    if question.numbered:
        await confirmation.ask(request, "forget", question.dumps())
    else:
        await confirmation.take(request)
    if (pages := forget_question.pages(shown)) > 1 and page:
        lists.offer_pages(request, "/forget list", min(page, pages), has_more=page < pages)
    elif not page and forget_question.is_abridged(shown):
        request.offer(request.choice("show_all", "/forget list 1"))
    text = forget_question.describe(request.say, shown, question, request.local(request.now), page)
    if number := parse_id(request.argument):
        is_meant = request.argument.startswith("#")
        if not is_meant or not question.selection.chosen.ids("fact"):
            hint = request.say("memory.unknown" if is_meant else "forget.by_number", number=number)
            return f"{text}\n\n{hint}"
    return text


async def erase(request: Request) -> str:
    """Erase what was previewed. The answer does not repeat the words, or the outbox would hold them."""
    db, person_id = await request.transaction(), request.person.id
    if request.argument in EVERYTHING:
        await erasing.erase_everything(db, person_id)
        return request.say("forget.done_everything")
    plan = await erasing.erase(db, person_id, Question.loads(request.argument).selection)
    return (
        request.say("confirm.nothing")
        if plan.is_empty
        else request.say("forget.done", what=erasing.tally(request.say, plan))
    )
