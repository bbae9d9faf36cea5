"""A plain request for a reminder that no tool took. "Ingatkan aku besok jam 7" works with any model."""

import re
from collections.abc import Sequence

from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.reminders import hold_move, hold_new
from memory.archive import media
from memory.archive.traits import is_question
from memory.companion import reminders
from memory.companion.reminders import phrases
from memory.companion.reminders.when import Reading, UnclearTime
from memory.text import lowered, one_line, sentences
from memory.text.languages import cue

_SENTENCE_END = re.compile(r"\n|(?<=[!?]) |(?<=\w{4}\.) (?=[A-Z])")  # not after "Dr." or "p.m."
_MOST = 3  # requests in one turn, since each may take a model's call


def _sentences(context: ToolContext) -> list[str]:
    if context.is_routine or context.is_again:
        return []
    own = (each for each in context.asked if each.origin != "forwarded")
    texts = (media.own_words(each)[: 4 * reminders.LONGEST] for each in own)
    return [each for text in texts for each in _SENTENCE_END.split(text)]


def requests(context: ToolContext, cue_name: str = "remind_me") -> list[str]:
    """The user's own sentences that ask for a reminder."""
    return [each for each in _sentences(context) if _asks(lowered(each), cue_name)]


def _asks(sentence: str, cue_name: str) -> bool:
    found = cue(cue_name).search(sentence)
    return bool(found and not cue("negates").search(" ".join(sentence[: found.start()].split()[-2:])))


async def set_requested_reminders(context: ToolContext, reply: str) -> None:
    if context.receipts() or await _snooze(context):
        return
    wanted = requests(context) or [
        each for each in requests(context, "asks_bot") if _is_routine(context, each)
    ]
    if any(is_question(each) and cue("asks_time").search(each) for each in sentences(lowered(reply))):
        if wanted and not (context.models.chat_abilities.has_tools or context.is_private):
            context.unclear = wanted[0], UnclearTime("no_time")  # the model could do nothing with the answer
        return
    for sentence in wanted[:_MOST]:
        result = await hold_new(context, _with_its_day(context, sentence, wanted), None)
        context.refusal = None if context.to_set else result


def _read(context: ToolContext, words: str) -> Reading | UnclearTime:
    try:
        return phrases.read(words[: reminders.LONGEST], context.now)
    except UnclearTime as unclear:
        return unclear


def _with_its_day(context: ToolContext, sentence: str, wanted: Sequence[str]) -> str:
    """A request with no day may lean on another sentence: "I fly on Saturday. Remind me at 5am"."""
    own = _read(context, sentence)
    if isinstance(own, Reading) and (own.when.days or own.when.in_minutes or own.when.rule):
        return sentence
    others = [each for each in _sentences(context) if each not in wanted][-_MOST:]
    timed = [each for each in others if getattr(_read(context, each), "cause", None) != "no_time"]
    return " ".join([*timed, sentence])


def _is_routine(context: ToolContext, sentence: str) -> bool:
    """Only if it opens with a rule. "Tell me why I wake every night at 3" wants its answer now."""
    reading = _read(context, sentence)
    opens_with_time = not cue("asks_bot").match(lowered(sentence).strip())
    return isinstance(reading, Reading) and reading.is_routine and bool(reading.when.rule) and opens_with_time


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
