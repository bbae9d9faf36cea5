"""The known facts and rules that are nearest in meaning to what the user has now said."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from memory.claims import Claim, attributes
from memory.learning.writeback.known import Known
from memory.learning.writeback.small.lines import Line
from memory.models.embedder import Embedder
from memory.text import one_line, terms

_FACTS_SHOWN = 3
_LONGEST_FACT = 70  # characters
# Of likeness: a cosine, and up to _SHARED_WORDS more for words that few other facts have.
_SHARED_WORDS = 0.15
_MAY_BE_MEANT = 0.25
_IS_MEANT = 0.35
_LEAD = 0.15  # over the next nearest. In a large memory, something is always fairly near.
_SAME_SUBJECT = 0.55  # of two rules, from which the later takes the other's place


@dataclass(frozen=True, kw_only=True)
class Earlier:
    ended: Mapping[Claim, Line]  # in the user's own words, which the model cannot choose between
    may_have_ended: Mapping[str, tuple[Claim, Line]]  # typed, by how each reads in the request and the answer
    reversed_by: Mapping[Line, int]  # the number of the rule that a line takes the place of


async def of(said: Sequence[Line], known: Known, embedder: Embedder) -> Earlier:
    ended, may_have_ended = {}, {}
    for _, group in itertools.groupby((line for line in said if line.is_told), key=lambda line: line.turn):
        told = list(group)
        if not known.facts or not (change := next((line for line in told if line.purpose == "change"), None)):
            continue
        likeness = await _likeness(" ".join(line.text for line in told), known.facts, embedder)
        nearest, *others = sorted(likeness, key=likeness.__getitem__, reverse=True)
        rival = max((likeness[each] for each in others if each.quote != nearest.quote), default=0)
        if nearest.attribute == attributes.SAID and likeness[nearest] >= max(_IS_MEANT, rival + _LEAD):
            ended[nearest] = change
        typed = [each for each in (nearest, *others) if each.attribute != attributes.SAID]
        for each in typed[:_FACTS_SHOWN]:
            if likeness[each] >= max(_MAY_BE_MEANT, likeness[nearest] - _LEAD):
                text = one_line(each.wording.replace('"', "").replace("\\", ""), _LONGEST_FACT)
                may_have_ended[text] = each, change
    rules = await _rules([line for line in said if line.is_rule], known, embedder)
    return Earlier(ended=ended, may_have_ended=may_have_ended, reversed_by=rules)


async def _likeness(text: str, facts: Sequence[Claim], embedder: Embedder) -> dict[Claim, float]:
    """A fact is known by its quote, which is in the user's language and has more to go on."""
    quotes = list(dict.fromkeys(each.quote or each.wording for each in facts))
    vector, *vectors = await embedder.embed([text, *quotes])
    wanted = set(terms.keywords(text))
    shared = [wanted.intersection(terms.keywords(each)) for each in quotes]
    counts = Counter(itertools.chain(*shared))
    scores = {
        quote: float(own @ vector) + _SHARED_WORDS * min(sum(1 / counts[word] for word in words), 1)
        for quote, own, words in zip(quotes, vectors, shared, strict=True)
    }
    # Of those with one quote, the line itself comes first.
    in_order = sorted(facts, key=lambda each: each.attribute != attributes.SAID)
    return {each: scores[each.quote or each.wording] for each in in_order}


async def _rules(said: Sequence[Line], known: Known, embedder: Embedder) -> dict[Line, int]:
    if not said or not known.rules:
        return {}
    vectors, found = await embedder.embed([each.rule for each in known.rules]), {}
    for line in said:
        likeness = vectors @ line.vector
        if likeness.max() >= (_MAY_BE_MEANT if line.purpose == "repeal" else _SAME_SUBJECT):
            found[line] = int(likeness.argmax()) + 1
    return found
