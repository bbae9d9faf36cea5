"""The user's sentences, with what each is for and what a small model may note of it."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.claims import attributes, roles
from memory.claims.timeline import ClaimType
from memory.learning.writeback.backlog import MESSAGE_TOKENS
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.small import purposes
from memory.learning.writeback.small.purposes import Purpose
from memory.models.embedder import Embedder, Vectors
from memory.text import clip, lowered, one_line, sentences, terms
from memory.text.languages import cue

# Left to itself it files an operation under "died". So it may use only an attribute whose cue is in the line.
_CUED: dict[str, ClaimType] = {
    "name": "identity", "age": "identity", "birthday": "identity", "lives in": "identity", "job": "identity",
    "employer": "identity", "likes": "preference", "died": "event",
}  # fmt: skip
_REACH = 2  # words
_MOST_LINES = 40  # of one batch
_SHORT = 40  # characters
_FEWEST_WORDS = 3  # a shorter sentence means little, so it is joined to the next


@dataclass(frozen=True, kw_only=True, eq=False)
class Line:
    turn: int
    text: str
    purpose: Purpose
    vector: Vectors
    after: str  # the bot's message, if that came just before
    is_note: bool

    @property
    def is_told(self) -> bool:
        """Whether it tells something of the user's life."""
        return self.is_note or (self.purpose in ("fact", "change") and not self.text.endswith("?"))

    @property
    def is_private(self) -> bool:
        """This matters too much to leave to the classifier, to which "don't forget" looks the same."""
        text = lowered(self.text)
        return bool(cue("off_record").search(text)) or (
            self.purpose == "private" and not cue("on_record").search(text)
        )

    @property
    def is_rule(self) -> bool:
        return self.purpose in ("rule", "repeal")

    @property
    def attributes(self) -> dict[str, ClaimType]:
        """Those that the line hints at, or the question that it answers."""
        text = lowered(f"{self._asked} {self.text}")
        cued = {name: kind for name, kind in _CUED.items() if cue(f"sign of {name}").search(text)}
        return cued | dict.fromkeys(roles.named_in(self.text), "relationship")

    def may_give(self, attribute: str, value: str) -> bool:
        """Whether the value comes soon after its cue or, for someone's role, is written as a name."""
        text = lowered(f"{self._asked} {self.text}")
        if attribute not in _CUED:
            is_named = value in self.text and (value.istitle() or cue("sign of name").search(text))
            return bool(is_named) and len(value.split()) <= _REACH
        if cue("negates").search(lowered(self.text)):
            return False
        cues = cue(f"sign of {attribute}").finditer(text)
        near = (
            " ".join(text[each.start() :].split()[: len(f"{each[0]} {value}".split()) + _REACH])
            for each in cues
        )
        return attribute == attributes.DIED or any(terms.share_present(value, each) == 1 for each in near)

    @property
    def _asked(self) -> str:
        return sentences(self.after)[-1] if self.after.endswith("?") else ""


async def of(exchanges: Sequence[Exchange], embedder: Embedder) -> tuple[list[Line], int]:
    """The lines that there is room for, and how many more there were."""
    every = list(_sentences(exchanges))
    found = []
    for turn, group in itertools.groupby(every[:_MOST_LINES], key=lambda each: each[0]):
        exchange, burst = exchanges[turn - 1], [text for _, text in group]
        vectors = await embedder.embed(burst)
        for place, purpose in enumerate(purposes.of(burst, vectors, embedder.name)):
            line = Line(
                turn=turn,
                text=burst[place],
                purpose=purpose,
                vector=vectors[place],
                after=exchange.prompt.text if exchange.prompt and not place else "",
                is_note=exchange.said[0].origin == "noted",
            )
            found.append(line)
    return found, len(every) - len(found)


def _sentences(exchanges: Sequence[Exchange]) -> Iterator[tuple[int, str]]:
    for turn, exchange in enumerate(exchanges, 1):
        for message in exchange.said:
            line = ""
            for sentence in sentences(clip(message.text, MESSAGE_TOKENS)):
                if len(terms.words(line := line + sentence)) >= _FEWEST_WORDS or len(line) > _SHORT:
                    yield turn, one_line(line)
                    line = ""
            if line.strip():
                yield turn, one_line(line)
