"""A plain request for a reminder that no tool took. "Ingatkan aku besok jam 7" works with any model."""

import re
from contextlib import suppress

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.reminders import hold_move, hold_new
from memory.archive import media
from memory.archive.traits import is_question
from memory.companion import reminders
from memory.companion.reminders import phrases
from memory.companion.reminders.when import UnclearTime
from memory.text import lowered, one_line, sentences
from memory.text.languages import cue

_SENTENCE_END = re.compile(r"\n|(?<=[!?]) |(?<=[a-z]{3}\.) (?=[A-Z])")  # not after "Mrs." or "p.m."
_BEFORE = 40  # characters, in which a "don't" would be
_MOST = 3  # requests in one turn, since each may take a model's call


def _sentences(context: ToolContext) -> list[str]:
    if context.is_routine:
        return []
    own = (each for each in context.asked if each.origin != "forwarded")
    texts = (media.own_words(each)[: 4 * reminders.LONGEST] for each in own)
    return [each for text in texts for each in _SENTENCE_END.split(text)]


def requests(context: ToolContext, cue_name: str = "remind_me") -> list[str]:
    """The user's own sentences that ask for a reminder."""
    return [each for each in _sentences(context) if _asks(lowered(each), cue_name)]


def _asks(sentence: str, cue_name: str) -> bool:
    found = cue(cue_name).search(sentence)
    return bool(found and not cue("declines").search(sentence[: found.start()].rstrip()[-_BEFORE:]))


async def set_requested_reminders(context: ToolContext, reply: str) -> None:
    if context.receipts() or (context.was_asked_when and "?" in reply) or await _snooze(context):
        return
    wanted = requests(context) or [
        each for each in requests(context, "asks_bot") if _is_routine(context, each)
    ]
    if any(is_question(each) and cue("asks_time").search(each) for each in sentences(lowered(reply))):
        if wanted and not (context.models.chat_abilities.has_tools or context.is_private):
            context.unclear = wanted[0], UnclearTime("no_time")  # the model could do nothing with the answer
        return
    lead_in = " ".join(each for each in _sentences(context) if each not in wanted)
    for sentence in wanted[:_MOST]:
        result = await hold_new(context, sentence, None, lead_in=lead_in)
        context.refusal = None if context.to_set else result


def _is_routine(context: ToolContext, sentence: str) -> bool:
    """Whether it opens with a repeating time. "Tell me why I wake every night at 3" wants an answer now."""
    with suppress(UnclearTime):
        reading = phrases.read(sentence[: reminders.LONGEST], context.now)
        return (
            reading.is_routine
            and bool(reading.when.rule)
            and not cue("asks_bot").match(lowered(sentence).strip())
        )
    return False


async def _snooze(context: ToolContext) -> bool:
    """Take "snooze 10 minutes" to mean the reminder that has just come."""
    for sentence in map(one_line, requests(context, "snoozes")):
        opening = cue("snoozes").match(lowered(sentence))
        if opening and (
            sent := await reminders.just_sent(context.memory.pool, context.person.id, context.now)
        ):
            when = sentence[opening.end() :].strip(" ,.!?")
            result = await hold_move(context, sent[0], when, is_snooze=True)
            context.refusal = None if context.to_move else result
            return True
    return False
