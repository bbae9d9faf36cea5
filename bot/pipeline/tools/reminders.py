"""The tools that set, list, move and cancel reminders."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import Flag, Text
from bot.services import reminder_wording
from bot.services.reminder_requests import Refused
from memory import prompts
from memory.companion import reminders
from memory.companion.reminders import NewReminder, Reminder
from memory.companion.reminders.when import UnclearTime
from memory.text import clip, one_line
from memory.text.ids import parse_id

_LIST_TOKENS = 600
_PHRASES = prompts.table("tools")
_When = Annotated[
    Text,
    Field(
        description="The time and any repeat, in the user's own words, with what they refer to spelled out"
    ),
]
_Number = Annotated[Text, Field(description="From list_reminders")]


async def set_reminder(
    context: ToolContext,
    when: _When,
    what: Annotated[Text, Field(description="In the user's language")],
    is_routine: Annotated[
        Flag, Field(description="`what` is for you to do then, as in 'tell me what's on'")
    ] = False,
) -> str:
    """Set a reminder or a routine that the user has asked for."""
    return await hold_new(context, when, one_line(what), is_routine=is_routine)


async def hold_new(
    context: ToolContext, when: str, what: str | None, *, lead_in: str = "", is_routine: bool = False
) -> str:
    """Hold reminders for the commit, and give their receipts or why not. With no `what`, `when` has it."""
    if context.is_private:
        return context.say("remember.private")
    try:
        new = await context.reader.new(when, about=what, lead_in=lead_in, is_routine=is_routine)
        await _hold(context, new)
    except (UnclearTime, Refused) as error:
        if isinstance(error, UnclearTime):
            context.was_asked_when = what is not None
            context.unclear = (when, error) if what is None else context.unclear
        return _why_not(context, error)
    return prompts.inert("\n".join(context.receipt("set", each) for each in new))


async def _hold(context: ToolContext, new: Sequence[NewReminder]) -> None:
    held = [(each.text, each.due_at) for each in context.to_set]
    new = [each for each in new if (each.text, each.due_at) not in held]
    pending = await reminders.pending(context.memory.pool, context.person.id)
    if context.is_again:  # the first reply may have set them, perhaps in other words
        texts = {each.due_at: each.text for each in pending}
        new = [
            replace(each, text=texts.get(each.due_at, each.text)) for each in new if each.due_at > context.now
        ]
    if new:
        context.reader.check_room(
            [*(each for each in pending if each not in context.to_cancel), *context.to_set, *new]
        )
    context.to_set += new


def _why_not(context: ToolContext, error: UnclearTime | Refused) -> str:
    return prompts.inert(
        reminder_wording.question(context.say, error) if isinstance(error, UnclearTime) else str(error)
    )


async def list_reminders(context: ToolContext) -> str:
    """List the user's reminders and routines, with their numbers, and those that have just been sent."""
    pool, person_id = context.memory.pool, context.person.id
    sent = await reminders.just_sent(pool, person_id, context.now)
    lines = [
        f"#{each.id} "
        + reminder_wording.describe(context.say, context.to_move.get(each.id, each), context.zone)
        + (f" {_PHRASES['just_sent']}" if each in sent else "")
        for each in [*sent, *(each for each in await reminders.pending(pool, person_id) if each not in sent)]
        if each not in context.to_cancel
    ]
    lines += [context.receipt("set", each) for each in context.to_set]
    return prompts.inert(clip("\n".join(lines), _LIST_TOKENS)) or str(_PHRASES["no_reminders"])


async def move_reminder(
    context: ToolContext,
    number: _Number,
    when: _When,
    is_snooze: Annotated[Flag, Field(description="Only this once, and then as before")] = False,
) -> str:
    """Move or snooze a reminder, when the user asks for that."""
    if not (old := await _numbered(context, number)):
        return context.say("remind.unknown")
    return await hold_move(context, old, when, is_snooze=is_snooze)


async def hold_move(context: ToolContext, old: Reminder, when: str, *, is_snooze: bool) -> str:
    if context.is_private:
        return context.say("remember.private")
    try:
        reader = context.reader
        moved, *more = [await reader.snoozed(old, when)] if is_snooze else await reader.moved(old, when)
        await _hold(context, more)
    except (UnclearTime, Refused) as error:
        return _why_not(context, error)
    context.to_move[old.id] = moved
    return prompts.inert(context.receipt("moved", moved))


async def cancel_reminder(context: ToolContext, number: _Number) -> str:
    """Cancel a reminder or a routine, when the user asks for that."""
    if not (old := await _numbered(context, number)) or old.is_over:
        return context.say("remind.unknown")
    context.to_move.pop(old.id, None)
    context.to_cancel.append(old)
    return prompts.inert(context.receipt("cancelled", old))


async def _numbered(context: ToolContext, number: str) -> Reminder | None:
    found = await reminders.get(context.memory.pool, context.person.id, parse_id(number.strip()) or 0)
    return None if found in context.to_cancel else found
