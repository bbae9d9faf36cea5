"""The model proposes a lesson, and this decides whether the user taught one."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory import lessons
from memory.learning.writeback import evidence
from memory.learning.writeback.exchanges import Exchange
from memory.learning.writeback.proposal import ProposedLesson
from memory.lessons import Correction, Lesson
from memory.text import clip, lowered, one_line, sensitive, terms
from memory.text.languages import cue

_READ_TOKENS = 200


@dataclass(frozen=True, kw_only=True)
class Teaching:
    correction: Correction
    exchange: Exchange
    reverses: int | None  # a lesson's id


def taught(
    proposed: Sequence[ProposedLesson], exchanges: Sequence[Exchange], rules: Sequence[Lesson]
) -> list[Teaching]:
    found = [teaching for each in proposed if (teaching := judge(each, exchanges, rules))]
    for exchange in [each for each in exchanges if all(each is not teaching.exchange for teaching in found)]:
        found += filter(None, (judge(each, [exchange], rules) for each in _plain_commands(exchange)))
    return found


def judge(
    proposed: ProposedLesson, exchanges: Sequence[Exchange], rules: Sequence[Lesson]
) -> Teaching | None:
    quote = evidence.locate(proposed.quote, exchanges)
    if not quote or not quote.exchange.is_earnest or not proposed.rule:
        return None
    if quote.exchange.said.origin == "imported" and not quote.exchange.prompt:  # it may be said to a friend
        return None
    exchange, passage = quote.exchange, quote.around()
    words = f"{passage.sentence}\n{lowered(quote.text)}"
    is_instruction = evidence.shows("instructs", words, exchange) and not cue("one_off").search(words)
    is_about_a_fact = (
        exchange.prompt and cue("corrects").search(passage.words) and not cue("opinion").search(passage.words)
    )
    if not (is_instruction or is_about_a_fact) or not passage.is_earnest:
        return None
    if any(map(sensitive.is_secret, (proposed.rule, proposed.mistake, quote.text))):
        return None

    importance = min(
        max(proposed.importance, lessons.PINNED_FROM if is_instruction else 1), lessons.MOST_IMPORTANT
    )
    if exchange.said.origin == "imported":  # it was said to another bot, or long ago
        importance = min(importance, lessons.PINNED_FROM - 1)
    correction = Correction(
        mistake=proposed.mistake if exchange.prompt else "",
        rule=_grounded(proposed.rule, quote.text, passage.sentence),
        importance=importance,
        quote=quote.text,
        is_instruction=is_instruction,
    )
    named = rules[proposed.replaces - 1] if 0 < proposed.replaces <= len(rules) else None
    is_reversal = named and (
        set(named.subject) & set(correction.subject) or evidence.shows("reverses", words, exchange)
    )
    return Teaching(
        correction=correction, exchange=exchange, reverses=named.id if named and is_reversal else None
    )


def _grounded(rule: str, quote: str, sentence: str) -> str:
    """A rule goes into every prompt, so where the model's strays from the user's words, theirs are used."""
    bare = cue("instruction_words").sub(" ", lowered(rule))
    is_negative, says_no = (bool(cue("negates").search(lowered(text))) for text in (rule, quote))
    is_close = terms.share_present(bare, f"{quote} {sentence}") >= 0.5
    return rule if is_close and is_negative == says_no else one_line(quote, lessons.LONGEST_RULE)


def _plain_commands(exchange: Exchange) -> list[ProposedLesson]:
    """ "Stop using emoji" is a lesson even if the model passes it over, as a small one does."""
    if not exchange.may_teach or exchange.said.origin == "imported":
        return []
    clauses = evidence.clauses(clip(exchange.said.text, _READ_TOKENS))
    return [
        ProposedLesson(quote=text, mistake="", rule=text, importance=lessons.PINNED_FROM)
        for text, passage in clauses
        if cue("commands").search(passage.clause)
        and not passage.is_question
        and len(text) <= lessons.LONGEST_RULE
    ]
