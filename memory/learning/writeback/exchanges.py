"""A message of the user's, with as much of the conversation as it takes to read it rightly."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memory import archive
from memory.archive import Message, media
from memory.database.connection import Db
from memory.database.query import Query, together
from memory.learning.writeback.backlog import BATCH_TOKENS, EVIDENCE
from memory.text import clip, languages, lowered, terms
from memory.text.languages import cue
from memory.text.terms import is_chatter

_ROLE_PLAY_REACH = 40  # of the user's messages, back from this one
_READ = 500  # characters of each


@dataclass(frozen=True, kw_only=True)
class Exchange:
    said: Message
    prompt: Message | None = None  # the bot's message that it follows
    is_earnest: bool = True  # not part of a role-play, nor taken back as a joke

    @property
    def prompt_words(self) -> str:
        return lowered(self.prompt.text[-4 * _READ :]) if self.prompt else ""

    @property
    def may_accept(self) -> bool:
        """Whether it is a short yes to something that the bot proposed."""
        words = lowered(self.said.text[:_READ])
        return bool(
            len(words.split()) <= 12
            and cue("accepts").search(words)
            and not cue("negates").search(words)
            and "?" not in words
            and (cue("proposes").search(self.prompt_words) or "\n2" in self.prompt_words)
        )

    @cached_property
    def may_teach(self) -> bool:
        words = lowered(clip(self.said.text, BATCH_TOKENS))
        return bool(
            cue("instructs").search(words) or cue("corrects").search(words) or languages.is_unknown(words)
        )

    @property
    def is_bare(self) -> bool:
        """ "Haha" is not worth a call."""
        return (
            len(self.said.text) < _READ
            and all(map(is_chatter, terms.words(self.said.text)))
            and not self.may_accept
        )


async def load(db: Db, person_id: int, ids: Collection[int]) -> list[Exchange]:
    messages, neighbours, is_earnest = await together(
        db,
        archive.fetch_query(person_id, ids),
        archive.neighbours_query(person_id, ids),
        _is_earnest_query(person_id, ids),
    )
    found = []
    for message in messages:
        prompt = neighbours.before.get(message.id)
        is_prompted = prompt and prompt.role == "assistant" and message.origin != "noted"
        found.append(
            Exchange(
                said=replace(message, text=media.own_words(message)),
                prompt=prompt if is_prompted else None,
                is_earnest=message.origin == "noted" or is_earnest[message.id],
            )
        )
    return found


def _is_earnest_query(person_id: int, ids: Collection[int]) -> Query[dict[int, bool]]:
    own = f"SELECT left(text, {_READ}) FROM messages WHERE thread_id = said.thread_id AND {EVIDENCE}"
    return Query(
        f"""
        SELECT id, ARRAY(
            {own} AND (at, id) <= (said.at, said.id) ORDER BY at DESC, id DESC LIMIT {_ROLE_PLAY_REACH}
        ) AS so_far, ({own} AND (at, id) > (said.at, said.id) ORDER BY at, id LIMIT 1) AS next
        FROM messages said WHERE person_id + 0 = $1::bigint AND id = ANY($2)
        """,
        person_id,
        ids,
        read=lambda rows: {
            row["id"]: not _is_playing(row["so_far"]) and not takes_back(row["next"] or "") for row in rows
        },
    )


def _is_playing(latest_first: Sequence[str]) -> bool:
    for text in map(lowered, latest_first):
        if cue("role_play_over").search(text):
            return False
        if cue("role_play").search(text):
            return True
    return False


def takes_back(text: str) -> bool:
    """Whether a message says no more than that the one before it was a joke."""
    return len(text.split()) <= 5 and bool(cue("joking").search(lowered(text)))
