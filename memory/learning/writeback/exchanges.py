"""A message of the user's, with as much of the conversation as it takes to read it rightly."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from memory import archive
from memory.archive import Message, media
from memory.database.connection import Db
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
    before, _ = await archive.neighbours(db, person_id, ids)
    found = []
    for message in await archive.fetch(db, person_id, ids):
        prompt = before.get(message.id)
        is_prompted = prompt and prompt.role == "assistant" and message.origin != "noted"
        found.append(
            Exchange(
                said=replace(message, text=media.own_words(message)),
                prompt=prompt if is_prompted else None,
                is_earnest=message.origin == "noted" or await _is_earnest(db, message),
            )
        )
    return found


async def _is_earnest(db: Db, message: Message) -> bool:
    own = f"SELECT left(text, {_READ}) FROM messages WHERE thread_id = $1 AND {EVIDENCE}"
    [[so_far, next_]] = await db.fetch(
        f"""
        SELECT ARRAY({own} AND (at, id) <= ($2, $3) ORDER BY at DESC, id DESC LIMIT {_ROLE_PLAY_REACH}),
            ({own} AND (at, id) > ($2, $3) ORDER BY at, id LIMIT 1)
        """,
        *(message.thread_id, message.at, message.id),
    )
    return not _is_playing(so_far) and not takes_back(next_ or "")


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
