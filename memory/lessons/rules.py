"""What a lesson is, and when two of them are the same or opposite."""

from dataclasses import dataclass
from datetime import datetime

from memory.text import terms
from memory.text.languages import cue

PINNED_FROM = 3  # the importance at which a lesson is in every prompt
MOST_IMPORTANT = 5
LONGEST_RULE = 300


@dataclass(frozen=True, kw_only=True)
class Correction:
    mistake: str
    rule: str
    importance: int
    quote: str  # the user's exact words
    is_instruction: bool = True  # about behaviour or tone, rather than a fact

    @property
    def forbids(self) -> bool:
        return bool(cue("negates").search(self.rule.lower().replace("’", "'")))

    @property
    def subject(self) -> list[str]:
        """What the rule is about, in order, without the words that any rule has."""
        return terms.keywords(cue("instruction_words").sub(" ", self.rule.lower()))


@dataclass(frozen=True, kw_only=True)
class Lesson(Correction):
    id: int
    pinned: bool
    learned_at: datetime  # when it was last taught
    platform: str | None
    message_id: int  # that last taught it


def is_same(one: Correction, other: Correction) -> bool:
    if one.is_instruction and other.is_instruction and one.subject:
        return (one.subject, one.forbids) == (other.subject, other.forbids)
    return terms.words(one.rule) == terms.words(other.rule)


def is_reverse(one: Correction, other: Correction) -> bool:
    """Whether one instruction is the opposite of the other.

    "Use emoji" reverses "no emoji". "Use emoji on birthdays" only makes an exception.
    """
    is_about_the_same = bool(one.subject) and set(one.subject) == set(other.subject)
    # As in "Kak, not Bu" and "Bu, not Kak".
    is_swapped = one.forbids and other.forbids and one.subject != other.subject
    return (
        one.is_instruction
        and other.is_instruction
        and is_about_the_same
        and (one.forbids != other.forbids or is_swapped)
    )
