"""The known facts and rules that are nearest in meaning to what the user has now said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from memory.claims import Claim, attributes
from memory.learning.writeback.known import Known
from memory.learning.writeback.small.lines import Line
from memory.models.embedder import Embedder
from memory.text import one_line

_FACTS_SHOWN = 4
_LONGEST_FACT = 70  # characters
_SAME_SUBJECT = 0.55  # the likeness of two rules, from which the later takes the other's place


@dataclass(frozen=True, kw_only=True)
class Earlier:
    may_have_ended: Mapping[str, tuple[Claim, Line]]  # by how each reads in the request and in the answer
    reversed_by: Mapping[Line, int]  # the number of the rule that a line takes the place of


async def of(said: Sequence[Line], known: Known, embedder: Embedder) -> Earlier:
    return Earlier(
        may_have_ended=await _facts([line for line in said if line.purpose == "change"], known, embedder),
        reversed_by=await _rules([line for line in said if line.is_rule], known, embedder),
    )


async def _facts(changes: Sequence[Line], known: Known, embedder: Embedder) -> dict[str, tuple[Claim, Line]]:
    if not changes or not known.facts:
        return {}
    texts = [each.value if each.attribute == attributes.SAID else each.wording for each in known.facts]
    likeness = await embedder.embed(texts) @ np.array([line.vector for line in changes]).T
    return {
        one_line(texts[place].replace('"', "").replace("\\", ""), _LONGEST_FACT): (
            known.facts[place],
            changes[likeness[place].argmax()],
        )
        for place in np.argsort(-likeness.max(axis=1))[:_FACTS_SHOWN]
    }


async def _rules(said: Sequence[Line], known: Known, embedder: Embedder) -> dict[Line, int]:
    if not said or not known.rules:
        return {}
    vectors, found = await embedder.embed([each.rule for each in known.rules]), {}
    for line in said:
        likeness = vectors @ line.vector
        if line.purpose == "repeal" or likeness.max() >= _SAME_SUBJECT:
            found[line] = int(likeness.argmax()) + 1
    return found
