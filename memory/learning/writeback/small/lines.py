"""The user's sentences, and what a small model may note of each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.claims import roles
from memory.claims.timeline import ClaimType
from memory.learning.writeback.backlog import MESSAGE_TOKENS
from memory.learning.writeback.conversation import Exchange
from memory.text import clip, lowered, one_line, sentences
from memory.text.languages import cue

_OPENING = 70  # characters
# Left to itself it files an operation under "died". So it may use only an attribute whose cue is in the line.
_CUED: dict[str, ClaimType] = {
    "name": "identity", "age": "identity", "birthday": "identity", "lives in": "identity", "job": "identity",
    "employer": "identity", "likes": "preference", "died": "event",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Line:
    turn: int
    text: str
    after: str  # the bot's message, if that came just before
    is_note: bool

    def has(self, cue_name: str) -> bool:
        return bool(cue(cue_name).search(lowered(self.text)))

    @property
    def may_end(self) -> bool:
        return self.has("stops") or self.has("parts_with")

    @property
    def attributes(self) -> dict[str, ClaimType]:
        cued = {name: kind for name, kind in _CUED.items() if self.has(f"sign of {name}")}
        return cued | dict.fromkeys(roles.named_in(self.text), "relationship")


def of(exchanges: Sequence[Exchange]) -> Iterator[Line]:
    for turn, exchange in enumerate(exchanges, 1):
        after = exchange.prompt.text if exchange.prompt else ""
        for message in exchange.said:
            for sentence in filter(None, map(one_line, sentences(clip(message.text, MESSAGE_TOKENS)))):
                yield Line(turn=turn, text=sentence, after=after, is_note=message.origin == "noted")
                after = ""


def opening(text: str) -> str:
    """What stands for a line or a known fact in the answer."""
    return one_line(text.replace('"', "").replace("\\", ""), _OPENING)
