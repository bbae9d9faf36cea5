"""Recording how a batch felt."""

from collections.abc import Sequence

from memory import state
from memory.database.connection import Connection
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.proposal import Proposal
from memory.state.channels import Feeling
from memory.text import lowered, sensitive, terms
from memory.text.languages import cue

_LONGEST_TOPIC = 40


async def record(db: Connection, person_id: int, proposed: Proposal, exchanges: Sequence[Exchange]) -> None:
    lived = [said for each in exchanges for said in each.said if said.origin not in ("imported", "noted")]
    if not lived:
        return
    topic = proposed.topic
    is_theirs = any(terms.share_present(topic, message.text) >= 0.5 for message in lived)
    is_fit = len(topic) <= _LONGEST_TOPIC and not any(sensitive.is_secret(message.text) for message in lived)
    felt = state.Reading(
        message_id=lived[-1].id,
        at=lived[-1].at,
        feelings=proposed.feelings,
        topic=topic if is_theirs and is_fit else None,
        casual=proposed.casual,
    )
    await state.record(db, person_id, felt)


def of_chatter(exchanges: Sequence[Exchange]) -> Proposal:
    """All that a model could have said of "haha, thanks"."""
    words = lowered(" ".join(each.text for each in exchanges))
    signs: dict[Feeling, str] = {"grateful": "thanks", "playful": "laughs"}
    return Proposal(
        feelings=[feeling for feeling, name in signs.items() if cue(name).search(words)], casual=True
    )
