"""The best messages for a prompt, each with the rest of its utterance and the turn that makes it readable."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from memory.database.connection import Pool
from memory.models.embedder import Embedder
from memory.recall import features, searching
from memory.recall.candidates import Candidates
from memory.recall.question import Question
from memory.recall.searching import Match

_WITH_A_NEIGHBOUR = 8  # of the best. Further down, a neighbour has a rank of its own.
_LONGEST = 60  # words of a message that are counted; one that is too long is cut or passed over
_BURST = 300  # seconds between two bubbles
_BURST_WORDS = 50  # in the bubbles that come with one


@dataclass(frozen=True, kw_only=True)
class Evidence:
    matches: Sequence[Match] = ()  # best first
    bubbles: Mapping[int, Sequence[int]] = field(default_factory=dict)  # by the id of a match
    neighbours: Mapping[int, int] = field(default_factory=dict)  # its question, or its answer
    previous: Mapping[int, int] = field(default_factory=dict)  # the message just before, where that is known

    @property
    def ids(self) -> set[int]:
        own = (id_ for each in self.matches for id_ in (each.message_id, *self.bubbles[each.message_id]))
        return {*own, *self.neighbours.values()}


async def find(
    pool: Pool,
    embedder: Embedder,
    person_id: int,
    question: Question,
    *,
    limit: int,
    tokens: int,
    skip: Collection[int],
) -> Evidence:
    """If the question looks back, what is near a relevant message or in the period counts too."""
    weighted, found = await searching.gather(pool, embedder, person_id, question, limit=10, skip=skip)
    if found is None:
        return Evidence()
    places = {id_: place for place, id_ in enumerate(found.ids)}
    ranked = searching.ranked(question, weighted, found)
    relevant = np.unique([found.stretch[places[each.message_id]] for each in ranked if each.is_relevant])
    is_near = np.isin(found.stretch, relevant) & (question.looks_back and weighted.has_subject)
    is_near |= (features.time_and_place(question, weighted, found) == 1) & question.looks_back
    matches = [each for each in ranked if each.is_relevant or is_near[places[each.message_id]]][:limit]
    sizes = np.minimum([found.words[places[each.message_id]] for each in matches], _LONGEST) * 2 + 6
    matches = matches[: int((np.cumsum(sizes) - sizes < tokens).sum())]  # more than will fit
    bubbles = {each.message_id: _utterance(found, places[each.message_id]) for each in matches}
    return Evidence(
        matches=matches,
        bubbles={
            id_: [found.ids[each] for each in span if each != places[id_]] for id_, span in bubbles.items()
        },
        neighbours={
            each.message_id: found.ids[place]
            for each in matches[:_WITH_A_NEIGHBOUR]
            for place in _neighbour(found, bubbles[each.message_id])
        },
        previous={
            found.ids[place + 1]: found.ids[place] for place in range(len(places)) if _goes_on(found, place)
        },
    )


def _goes_on(found: Candidates, place: int) -> bool:
    return 0 <= place < len(found.ids) - 1 and found.stretch[place] == found.stretch[place + 1]


def _utterance(found: Candidates, place: int) -> range:
    """The places of one speaker's bubbles in a row, as far as they are short."""

    def is_one(first: int) -> bool:
        return (
            _goes_on(found, first)
            and (found.is_users[first], found.speakers[first])
            == (found.is_users[first + 1], found.speakers[first + 1])
            and found.at[first + 1] - found.at[first] <= _BURST
        )

    start, end, room = place, place, _BURST_WORDS
    while True:
        before = start, end
        if is_one(end) and found.words[end + 1] <= room:
            end, room = end + 1, room - found.words[end + 1]
        if is_one(start - 1) and found.words[start - 1] <= room:
            start, room = start - 1, room - found.words[start - 1]
        if (start, end) == before:
            return range(start, end + 1)


def _neighbour(found: Candidates, utterance: range) -> Iterator[int]:
    before = utterance.start - 1
    if _goes_on(found, before) and (not found.is_users[utterance.start] or found.asks[before] > 0):
        yield before
    elif _goes_on(found, utterance.stop - 1):
        yield utterance.stop
