"""The tools that set, list and cancel reminders, and the same for a plain request that no tool took."""

import re
from contextlib import suppress
from datetime import datetime

from bot.pipeline.tools.desk import Desk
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


async def set_reminder(desk: Desk, when: str, what: str | None) -> str:
    with suppress(ValueError, OverflowError):  # with a day alone, the usual hour is better than midnight
        if ":" in when:
            at = datetime.fromisoformat(when)
            when = f"{at.astimezone(desk.zone) if at.tzinfo else at:%Y-%m-%d %H:%M}"
    if desk.is_private:
        return desk.say("remember.private")
    try:
        wish = await reminding.understand(desk.app.pool, desk.person.id, when, desk.now, desk.say, about=what)
    except reminding.Refused as refusal:
        return str(refusal)
    if all((each.text, each.due_at) != (wish.text, wish.due_at) for each in desk.to_set):
        desk.to_set.append(wish)
    return prompts.inert(desk.worded("remind.set", wish))


async def list_reminders(desk: Desk) -> str:
    pending = await reminders.pending(desk.app.pool, desk.person.id)
    lines = [
        f"#{each.id} {reminding.worded(desk.say, each, desk.zone)}"
        for each in pending
        if each not in desk.to_cancel
    ]
    lines += [desk.worded("remind.set", each) for each in desk.to_set]
    return prompts.inert(clip("\n".join(lines), _LIST_TOKENS)) or str(prompts.table("tools")["no_reminders"])


async def cancel_reminder(desk: Desk, number: str) -> str:
    for each in await reminders.pending(desk.app.pool, desk.person.id):
        if each.id == parse_id(number.strip()) and each not in desk.to_cancel:
            desk.to_cancel.append(each)
            return prompts.inert(desk.worded("remind.cancelled", each))
    return desk.say("remind.unknown")


def requests(desk: Desk, sign: str = "remind_me") -> list[str]:
    """The user's own sentences that ask for a reminder."""
    own = [
        media.own_words(each)[: 4 * reminders.LONGEST] for each in desk.asked if each.origin != "forwarded"
    ]
    return [each for text in own for each in _SENTENCE_END.split(text) if cue(sign).search(lowered(each))]


async def take_plain_requests(desk: Desk, reply: str) -> None:
    """ "Ingatkan aku besok jam 7" needs no model, and a small one can call no tool."""
    is_asking_when = any(
        is_question(each) and cue("asks_time").search(each) for each in sentences(lowered(reply))
    )
    if not (desk.to_set or desk.to_cancel or is_asking_when):
        for sentence in requests(desk):
            result = await set_reminder(desk, sentence, None)
            desk.refusal = None if desk.to_set else result
