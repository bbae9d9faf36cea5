"""How each layer reads in a prompt."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from memory import archive, channels, prompts
from memory.archive import Message
from memory.claims import Claim
from memory.database.connection import Db
from memory.lessons import Lesson
from memory.models.chat import ChatTurn
from memory.recall import Hit
from memory.recall.snippets import around
from memory.state import State
from memory.text import one_line

_PHRASES = prompts.table("context")
_LONGEST_EXCERPT = 400  # tokens


@dataclass(frozen=True, kw_only=True)
class Passage:
    """A recalled message, and the turn that makes it readable: its question, or its answer."""

    hit: Hit
    neighbour: Message | None


async def passages(db: Db, person_id: int, recalled: Sequence[Hit], shown: Collection[int]) -> list[Passage]:
    ids = [hit.message.id for hit in recalled]
    before = await archive.neighbours(db, person_id, ids, "before")
    after = await archive.neighbours(db, person_id, ids, "after")
    taken = set(shown)
    found = []
    for hit in recalled:
        message = hit.message
        previous = before.get(message.id)
        is_answer = previous and (message.role == "assistant" or previous.text.rstrip().endswith("?"))
        neighbour = previous if is_answer else after.get(message.id)
        if neighbour and (neighbour.id in taken or neighbour.id in ids):
            neighbour = None
        found.append(Passage(hit=hit, neighbour=neighbour))
        taken.update([neighbour.id] if neighbour else [])
    return found


def excerpt(passage: Passage, zone: ZoneInfo, keywords: Sequence[str], *, tokens: int) -> str:
    message, room = passage.hit.message, min(tokens, _LONGEST_EXCERPT)
    said = [(message, passage.hit.excerpt(room * 2 // 3))]
    if passage.neighbour:
        said.append((passage.neighbour, around(passage.neighbour.text, keywords, room // 4)))
    said.sort(key=lambda pair: (pair[0].at, pair[0].id))
    heading = _PHRASES["excerpt_on" if message.platform else "excerpt"].format(
        when=_moment(message.at, zone), platform=prompts.quoted(archive.platform_name(message.platform))
    )
    return "\n".join([heading, *(f"{_speaker(turn)}: {prompts.quoted(text)}" for turn, text in said)])


def _speaker(message: Message) -> str:
    if message.origin == "imported" and message.speaker:
        return str(_PHRASES["named"].format(speaker=prompts.inert(one_line(message.speaker, 64))))
    return str(_PHRASES["forwarded" if message.origin == "forwarded" else message.role])


def turn(message: Message) -> ChatTurn:
    text = (
        _PHRASES["forwarded_turn"].format(text=message.text)
        if message.origin == "forwarded"
        else message.text
    )
    return ChatTurn(role=message.role, text=prompts.inert(text))


def lesson(lesson: Lesson) -> str:
    return prompts.quoted(_PHRASES["lesson"].format(rule=lesson.rule, quote=lesson.quote))


def claim(claim: Claim, zone: ZoneInfo) -> str:
    return prompts.quoted(
        _PHRASES["claim"].format(wording=claim.wording, date=_day(claim.said_at, zone), quote=claim.quote)
    )


def state(state: State, zone: ZoneInfo) -> Iterator[str]:
    phrases = _PHRASES["state"]
    yield from (phrases[name] for name in channels.notable(state.levels) or ["steady"])
    for name, topics in (("exciting", state.exciting), ("draining", state.draining)):
        if topics:
            yield prompts.quoted(phrases[name].format(topics=", ".join(topics)))
    if state.last_casual_at:
        yield phrases["last_casual"].format(date=_day(state.last_casual_at, zone))


def local_time(now: datetime, zone: ZoneInfo) -> str:
    return str(_PHRASES["now"].format(when=_moment(now, zone), zone=zone.key))


def _day(at: datetime, zone: ZoneInfo) -> str:
    local = at.astimezone(zone)
    return f"{local.day} {local:%B %Y}"


def _moment(at: datetime, zone: ZoneInfo) -> str:
    local = at.astimezone(zone)
    return f"{local:%A} {_day(at, zone)}, {local:%H:%M}"
