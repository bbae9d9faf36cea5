"""The tools that set, list and cancel reminders, and the same for a plain request that no tool took."""

import re
from contextlib import suppress
from datetime import datetime

from bot.pipeline.tools.context import ToolContext
from bot.services import reminding
from memory import prompts
from memory.archive import media
from memory.archive.traits import is_question
from memory.companion import reminders
from memory.text import clip, lowered, sentences
from memory.text.ids import parse_id
from memory.text.languages import cue

_LIST_TOKENS = 600
_SENTENCE_END = re.compile(r"\n|(?<=[!?]) |(?<=\w{4}\.) (?=[A-Z])")  # not after "Dr." or "p.m."


async def set_reminder(context: ToolContext, when: str, what: str | None) -> str:
    with suppress(ValueError, OverflowError):  # with a day alone, the usual hour is better than midnight
        if ":" in when:
            at = datetime.fromisoformat(when)
            when = f"{at.astimezone(context.zone) if at.tzinfo else at:%Y-%m-%d %H:%M}"
    if context.is_private:
        return context.say("remember.private")
    try:
        reminder = await reminding.parse(
            context.memory.pool, context.person.id, when, context.now, context.say, about=what
        )
    except reminding.Refused as refusal:
        return str(refusal)
    if all((each.text, each.due_at) != (reminder.text, reminder.due_at) for each in context.to_set):
        context.to_set.append(reminder)
    return prompts.inert(context.worded("remind.set", reminder))


async def list_reminders(context: ToolContext) -> str:
    pending = await reminders.pending(context.memory.pool, context.person.id)
    lines = [
        f"#{each.id} {reminding.describe(context.say, each, context.zone)}"
        for each in pending
        if each not in context.to_cancel
    ]
    lines += [context.worded("remind.set", each) for each in context.to_set]
    return prompts.inert(clip("\n".join(lines), _LIST_TOKENS)) or str(prompts.table("tools")["no_reminders"])


async def cancel_reminder(context: ToolContext, number: str) -> str:
    for each in await reminders.pending(context.memory.pool, context.person.id):
        if each.id == parse_id(number.strip()) and each not in context.to_cancel:
            context.to_cancel.append(each)
            return prompts.inert(context.worded("remind.cancelled", each))
    return context.say("remind.unknown")


def requests(context: ToolContext, sign: str = "remind_me") -> list[str]:
    """The user's own sentences that ask for a reminder."""
    own = [
        media.own_words(each)[: 4 * reminders.LONGEST] for each in context.asked if each.origin != "forwarded"
    ]
    return [each for text in own for each in _SENTENCE_END.split(text) if cue(sign).search(lowered(each))]


async def set_requested_reminders(context: ToolContext, reply: str) -> None:
    """ "Ingatkan aku besok jam 7" needs no model, and a small one can call no tool."""
    is_asking_when = any(
        is_question(each) and cue("asks_time").search(each) for each in sentences(lowered(reply))
    )
    if not (context.to_set or context.to_cancel or is_asking_when):
        for sentence in requests(context):
            result = await set_reminder(context, sentence, None)
            context.refusal = None if context.to_set else result
