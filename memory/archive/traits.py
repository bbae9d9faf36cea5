"""What kind of thing a message is. Worked out once, when it is stored, for recall to rank by."""

import re
from dataclasses import dataclass
from typing import Self

from memory.text import sentences
from memory.text.languages import cue

_CHARACTERS_READ = 2000
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, kw_only=True)
class Traits:
    asks: float  # the share of it that is questions
    tells_time: bool
    tells_number: bool
    about_self: bool

    @classmethod
    def of(cls, text: str) -> Self:
        lowered = text[:_CHARACTERS_READ].lower()
        asking = sum(len(sentence) for sentence in sentences(lowered) if is_question(sentence))
        return cls(
            asks=asking / max(len(lowered), 1),
            tells_time=bool(cue("tells_time").search(lowered)),
            tells_number=bool(_DIGIT.search(lowered)),
            about_self=bool(cue("own").search(lowered)),
        )


def is_question(sentence: str) -> bool:
    """Whether a sentence is a question, by its mark or, since chats often omit that, by its words."""
    bare = sentence.strip().lower()
    return bare.endswith(("?", "？", "؟")) or (bare[-1:].isalpha() and bool(cue("asks").search(bare)))
