"""Recalled messages, joined into dated stretches of conversation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from zoneinfo import ZoneInfo

from memory import archive, claims, prompts, recall
from memory.archive import Message
from memory.claims import Claim
from memory.claims.corrections import Correction
from memory.context import wording
from memory.context.budget import Budget, Fitted
from memory.database.query import Query
from memory.recall import Hit
from memory.recall.evidence import Evidence
from memory.recall.question import Question
from memory.recall.snippets import around
from memory.text import count_tokens

_PHRASES = prompts.table("context")
_LONGEST = 400  # tokens of one message
_MOST_NOTES = 3  # on one message

Stretch = tuple[int, date, str | None]
"""A thread, a day and a platform."""


@dataclass(frozen=True, kw_only=True)
class Excerpts:
    hits: Sequence[Hit] = ()  # best first
    evidence: Evidence = field(default_factory=Evidence)
    messages: Mapping[int, Message] = field(default_factory=dict)
    outdated: Mapping[int, list[Claim]] = field(default_factory=dict)  # what each states that no longer holds
    keywords: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        question: Question,
        evidence: Evidence,
        messages: Sequence[Message],
        outdated: Mapping[int, list[Claim]],
    ) -> "Excerpts":
        hits, by_id = recall.hits(question, evidence.matches, messages), {each.id: each for each in messages}
        return cls(hits=hits, evidence=evidence, messages=by_id, outdated=outdated, keywords=question.terms)


def queries(person_id: int, evidence: Evidence) -> tuple[Query[list[Message]], Query[dict[int, list[Claim]]]]:
    """What `Excerpts.of` needs."""
    ids = evidence.ids
    answered = {evidence.previous[each] for each in ids if each in evidence.previous}
    return archive.fetch_query(person_id, ids), claims.outdated_query(person_id, ids | answered)


@dataclass(kw_only=True)
class Writer:
    found: Excerpts
    zone: ZoneInfo
    corrected: Sequence[Correction]
    known: Sequence[Claim] = ()  # for the values that have taken the place of outdated ones
    notes: dict[int, list[tuple[Claim, str]]] = field(default_factory=dict, init=False)  # on each message
    _lines: dict[int, str] = field(default_factory=dict, init=False)
    _stretches: set[Stretch] = field(default_factory=set, init=False)

    def fit(self, budget: Budget, share: float = 1.0) -> Fitted[int]:
        """As many as fit, taken best first and shown in the order of time. The items are their ids."""
        heading, ending = _PHRASES["excerpts"], _PHRASES["excerpts_end"]
        room = budget.room(share) - count_tokens(f"{heading}\n{ending}") - 4
        longest = min(budget.left // 3, _LONGEST)
        for hit in self.found.hits:
            own = {hit.message.id: self._line(hit.message, hit.excerpt(longest))}
            with_others = {
                each.id: self._line(each, around(each.text, self.found.keywords, longest // 4))
                for each in self._beside(hit)
            }
            for lines in (with_others | own, own):
                if (cost := self._cost(lines)) <= room:
                    room -= cost
                    self._lines |= lines
                    self._stretches.update(self._stretch(self.found.messages[each]) for each in lines)
                    break
        text = budget.spend("\n".join([heading, *self._in_order(), ending])) if self._lines else ""
        return Fitted(text, list(self._lines))

    def _beside(self, hit: Hit) -> list[Message]:
        evidence, id_ = self.found.evidence, hit.message.id
        ids = (*evidence.bubbles[id_], evidence.neighbours.get(id_, 0))
        return [
            self.found.messages[each]
            for each in ids
            if each in self.found.messages and each not in self._lines
        ]

    def _line(self, message: Message, text: str) -> str:
        # A reply repeats what it answers, even where that is not shown.
        answered = self.found.evidence.previous.get(message.id) if message.role == "assistant" else None
        stating = (message.id, answered if answered not in self._lines else None)
        stale = dict.fromkeys(
            claim for each in stating if each for claim in self.found.outdated.get(each, ())
        )
        unnoted = [each for each in self.corrected if all(each.claim_id != old.id for old in stale)]
        outdated = list(stale)[:_MOST_NOTES]
        notes = [wording.outdated(each, self.known, self.zone) for each in outdated]
        self.notes[message.id] = list(zip(outdated, notes, strict=True))
        return " ".join([wording.said(message, wording.marked(message, text, unnoted)), *notes])

    def _stretch(self, message: Message) -> Stretch:
        return message.thread_id, message.at.astimezone(self.zone).date(), message.platform

    def _cost(self, lines: Mapping[int, str]) -> int:
        """Each line may need a mark for a gap, and each new stretch has a heading."""
        added = sum(count_tokens(line) + 2 for line in lines.values())
        replaced = sum(count_tokens(self._lines[each]) + 2 for each in lines if each in self._lines)
        new = {self._stretch(message := self.found.messages[each]): message for each in lines}
        headings = [
            wording.stretch(first, self.zone) for key, first in new.items() if key not in self._stretches
        ]
        return added - replaced + sum(count_tokens(each) + 1 for each in headings)

    def _in_order(self) -> Iterator[str]:
        stretches = defaultdict[Stretch, list[Message]](list)
        for message in sorted(
            map(self.found.messages.__getitem__, self._lines), key=lambda each: (each.at, each.id)
        ):
            stretches[self._stretch(message)].append(message)
        for messages in stretches.values():
            yield wording.stretch(messages[0], self.zone)
            for before, message in zip([None, *messages], messages, strict=False):
                if before and self.found.evidence.previous.get(message.id) != before.id:
                    yield _PHRASES["gap"]
                yield self._lines[message.id]
