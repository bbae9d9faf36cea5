"""The messages of a batch, with as much of the talk around them as it takes to read them rightly."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from memory.archive import Message, media
from memory.archive.messages import COLUMNS
from memory.database.query import Query, Rows
from memory.learning.writeback.backlog import BURST_GAP
from memory.text import terms

_FIRST_LEAD_IN = 4  # messages: enough for a correction that takes two turns
_LATER_LEAD_IN = 2
_LONGEST_CHATTER = 500  # characters


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """One utterance of the user's, which may be a burst of messages."""

    said: tuple[Message, ...]  # with only their own words as text
    lead_in: tuple[Message, ...] = ()  # the turns before it that are in no other exchange. Never evidence.

    @property
    def text(self) -> str:
        return "\n".join(message.text for message in self.said)

    @property
    def prompt(self) -> Message | None:
        """The bot's message that it follows."""
        is_prompted = self.lead_in and self.lead_in[-1].role == "assistant" and self.said[0].origin != "noted"
        return self.lead_in[-1] if is_prompted else None

    @property
    def is_chatter(self) -> bool:
        """ "Haha" is not worth a call, but "nope" may be, if the bot has asked something."""
        if len(self.text) > _LONGEST_CHATTER or not all(map(terms.is_chatter, terms.words(self.text))):
            return False
        return not (self.text.strip() and self.prompt and "?" in self.prompt.text)


def query(person_id: int, ids: Collection[int]) -> Query[list[Exchange]]:
    """These messages as exchanges, oldest first. What was set aside leads in to none."""
    return Query(
        f"""
        SELECT said.id AS anchor, turn.* FROM messages said, LATERAL (
            SELECT {COLUMNS} FROM messages WHERE thread_id = said.thread_id AND (at, id) <= (said.at, said.id)
                AND (id = said.id OR NOT is_aside OR origin IN ('imported', 'noted'))
            ORDER BY at DESC, id DESC LIMIT {_FIRST_LEAD_IN + 1}
        ) turn
        WHERE said.person_id + 0 = $1::bigint AND said.id = ANY($2)
        ORDER BY said.at, said.id, turn.at, turn.id
        """,
        person_id,
        ids,
        read=_read,
    )


def _read(rows: Rows) -> list[Exchange]:
    stretches: dict[int, list[Message]] = {}
    for fields in map(dict, rows):
        stretch, message = stretches.setdefault(fields.pop("anchor"), []), Message(**fields)
        stretch.append(replace(message, text=media.own_words(message)))

    found: list[Exchange] = []
    seen: set[int] = set()
    for *before, message in stretches.values():
        if found and _continues(message, before, found[-1].said[-1]):
            found[-1] = replace(found[-1], said=(*found[-1].said, message))
        else:
            lead_in = [each for each in before[-_LATER_LEAD_IN if found else 0 :] if each.id not in seen]
            found.append(Exchange(said=(message,), lead_in=tuple(lead_in)))
        seen.update(each.id for each in (*before, message))
    return found


def _continues(message: Message, before: Sequence[Message], last: Message) -> bool:
    is_next = bool(before) and before[-1].id == last.id
    return is_next and message.at - last.at <= BURST_GAP and "noted" not in (message.origin, last.origin)
