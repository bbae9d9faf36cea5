"""/remind and /routine: setting, listing, moving, snoozing and cancelling."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from bot.commands import confirmation, lists
from bot.commands.base import Request
from bot.services import questions, reminder_wording
from bot.services.reminder_requests import Reader, Refused
from bot.store.buttons import Choice
from memory import usage
from memory.companion import reminders
from memory.companion.reminders import NewReminder, Reminder, phrases
from memory.companion.reminders.when import UnclearTime
from memory.text import one_line, terms
from memory.text.ids import parse_id
from memory.usage import CeilingReached

_VERBS = {
    word: verb
    for verb, words in {
        "cancel": "cancel delete remove batal batalkan hapus",
        "edit": "edit ubah",
        "move": "move change reschedule pindah ganti geser",  # which may also begin a reminder's own text
        "snooze": "snooze tunda",
        "done": "done selesai",
        "show": "show lihat",
        "list": "list daftar help page",
    }.items()
    for word in words.split()
}
_ANY_NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)  # for when only the form of some words matters
_LONGEST_ANSWER = 60  # characters, to "when?"
_WORDS_IN_A_VAGUE_ANSWER = 3  # as in "after lunch tomorrow", which a model may understand
_NEW_TEXT = ("text", "teks")


async def show_or_change(request: Request) -> str:
    return await _answer(request, "remind")


async def routine(request: Request) -> str:
    return await _answer(request, "routine")


def has_time(text: str) -> bool:
    """Whether a message can be the answer to "when?"."""
    try:
        rest = phrases.read(text[:_LONGEST_ANSWER], _ANY_NOON).text
        return len(text) <= _LONGEST_ANSWER and all(map(terms.is_chatter, terms.content_words(rest)))
    except UnclearTime as unclear:
        return unclear.cause != "no_time" and len(text.split()) <= _WORDS_IN_A_VAGUE_ANSWER


async def _answer(request: Request, command: str) -> str:
    argument = one_line(request.argument)
    try:
        return await _act(request, argument, is_routine=command == "routine")
    except Refused as refusal:
        return str(refusal)
    except UnclearTime as unclear:
        db, chat, head = await request.transaction(), request.item.sender, _head(argument)
        asked = f"/{command} {head}".strip(), argument.removeprefix(head)
        for row in await questions.ask_when(db, chat, *asked, unclear, request.now, request.say):
            request.offer(*row)
        return reminder_wording.question(request.say, unclear)


def _head(argument: str) -> str:
    """The verb and number before a request's time, if it has them."""
    word, number, *_ = [*argument.split(" "), ""]
    return f"{word} {number} " if word.lower() in _VERBS and parse_id(number) else ""


async def _act(request: Request, argument: str, *, is_routine: bool) -> str:
    word, number, rest = [*argument.split(" ", 2), "", ""][:3]
    verb, reminder_id = _VERBS.get(word.lower()), parse_id(number.rstrip(","))
    if not argument or (verb and not number) or (verb == "list" and reminder_id and not rest):
        return await _list(request, reminder_id or 1)
    ids = [parse_id(each) or 0 for each in f"{number} {rest}".replace(",", " ").split()]
    if verb == "cancel" and all(ids):
        return await _cancel(request, ids)
    if verb == "cancel" or (verb in ("edit", "snooze") and not reminder_id):
        return _ask_if_new(request, argument)
    if verb in (None, "list") or not reminder_id or (verb == "move" and _has_text(request, rest)):
        return await _set(request, argument, is_routine=is_routine)
    if (reminder := await reminders.get(request.pool, request.person.id, reminder_id)) is None:
        return request.say("remind.unknown")
    if verb in ("done", "show") and rest:
        return f"{request.say('notice.not_understood')} {request.say('remind.changes', number=reminder_id)}"
    if verb == "done":
        return await _finish(request, reminder)
    if verb == "show":
        request.offer(*_actions(request, reminder.id))
        return _line(request, reminder)
    if verb == "edit" and rest.partition(" ")[0].lower() in _NEW_TEXT and not reminder.is_over:
        return await _reword(request, reminder, rest.partition(" ")[2])
    return await _move(request, reminder, rest, is_snooze=verb == "snooze")


def _ask_if_new(request: Request, words: str) -> str:
    """It is a change with no number, or else a reminder such as "edit photos at 5"."""
    request.refuse_if_private()
    as_new = request.say("remind.as_new", words=words)
    request.offer(questions.for_now(request.say("button.as_new"), as_new), request.choice("list", "/remind"))
    return request.say("remind.by_number")


def _has_text(request: Request, words: str) -> bool:
    with suppress(UnclearTime):
        return bool(phrases.read(words[: reminders.LONGEST], request.local(request.now)).text)
    return False


def _line(request: Request, reminder: Reminder) -> str:
    return f"#{reminder.id} {reminder_wording.describe(request.say, reminder, request.zone)}"


def _actions(request: Request, number: int) -> list[Choice]:
    return [
        request.choice("change", f"/remind edit {number}"),
        request.choice("cancel_it", f"/remind cancel {number}"),
    ]


async def _list(request: Request, page: int) -> str:
    say, pending = request.say, await reminders.pending(request.pool, request.person.id)
    shown, paging = lists.page_of(request, pending, "/remind page", page)
    lists.offer_items(
        request, [each.id for each in shown], lambda number: _actions(request, number), "/remind show"
    )
    lines = [_line(request, each) for each in shown] or [say("remind.nothing")]
    changes = [say("remind.changes", number=shown[0].id)] if shown else []
    return "\n".join([*lines, *paging, "", say("remind.usage"), *changes])


async def _cancel(request: Request, numbers: Sequence[int]) -> str:
    person_id = request.person.id
    pending = {each.id: each for each in await reminders.pending(request.pool, person_id)}
    ids = dict.fromkeys(numbers)
    if ids.keys() - pending.keys():
        return request.say("remind.unknown")
    for each in ids:
        await reminders.cancel(await request.transaction(), person_id, each)
    return _receipts(request, "cancelled", [pending[each] for each in ids])


async def _finish(request: Request, reminder: Reminder) -> str:
    """It has been seen to. That ends a snooze, and never cancels what is still to come."""
    db, person_id = await request.transaction(), request.person.id
    await reminders.end_snooze(db, person_id, reminder, request.now, request.zone)
    if not (left := await reminders.get(db, person_id, reminder.id)) or left.is_over:
        return request.say("remind.done")
    request.offer(request.choice("cancel_it", f"/remind cancel {left.id}"))
    return request.say(
        "remind.done_for_now", reminder=reminder_wording.describe(request.say, left, request.zone)
    )


async def _set(request: Request, words: str, *, is_routine: bool) -> str:
    request.refuse_if_private()
    async with _reader(request) as reader:
        new = await reader.new(words, is_routine=is_routine)
    ids = await _add(request, reader, new)
    if len(ids) == 1:
        request.offer(*_actions(request, ids[0]))
    return _receipts(request, "set", new)


async def _move(request: Request, old: Reminder, words: str, *, is_snooze: bool) -> str:
    if words and not parse_id(words):
        request.refuse_if_private()
    if not (words or is_snooze):
        await confirmation.ask_for_words(request, f"/remind edit {old.id}")
        return f"{_line(request, old)}\n\n{request.say('remind.new_time')}"
    async with _reader(request) as reader:
        moved, *more = [await reader.snoozed(old, words)] if is_snooze else await reader.moved(old, words)
    await _add(request, reader, more)
    await reminders.change(await request.transaction(), request.person.id, old.id, moved)
    return "\n".join(filter(None, [_receipts(request, "moved", [moved]), _receipts(request, "set", more)]))


async def _reword(request: Request, old: Reminder, text: str) -> str:
    request.refuse_if_private()
    if not 0 < len(text) <= reminders.LONGEST:
        return request.say(
            "notice.too_long_to_note" if text else "memory.refused.empty", limit=reminders.LONGEST
        )
    await reminders.change(
        await request.transaction(), request.person.id, old.id, new := replace(old, text=text)
    )
    return _receipts(request, "set", [new])


async def _add(request: Request, reader: Reader, new: Sequence[NewReminder]) -> list[int]:
    db, person_id = await request.transaction(), request.person.id
    if new:
        reader.check_room([*await reminders.pending(db, person_id), *new])
    return [await reminders.add(db, person_id, each, request.now) for each in new]


def _receipts(request: Request, change: str, changed: Sequence[NewReminder]) -> str:
    return "\n".join(reminder_wording.receipt(request.say, change, each, request.zone) for each in changed)


@asynccontextmanager
async def _reader(request: Request) -> AsyncIterator[Reader]:
    """It has a model unless the day's tokens are spent, and what that costs is recorded."""
    pool, now, models = request.pool, request.now, None
    with suppress(CeilingReached):
        await usage.check_ceiling(pool, request.settings.daily_tokens, now)
        models = request.models.answering
    reader = Reader(models=models, say=request.say, zone=request.zone, now=now)
    try:
        yield reader
    finally:
        for each in reader.spent:
            await usage.record_paid(pool, request.person.id, "reminders", each, now)
