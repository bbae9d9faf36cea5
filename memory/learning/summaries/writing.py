"""Having a model summarise some messages, and checking that it kept to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from memory import prompts
from memory.claims import corrections
from memory.models import answers
from memory.models.answers import InvalidAnswer, Phrase, Shape
from memory.models.chat import ChatTurn
from memory.text import clip, one_line, sensitive, storable, terms
from memory.usage import BackgroundModel

# Of `messages`, those that may be summarised.
SUMMARISED = """(
    origin IN ('typed', 'transcribed', 'photo')
    OR origin = 'imported' AND import_id IN (SELECT id FROM imports WHERE may_summarise)
)"""
FEWEST_MESSAGES = 4
MOST_MESSAGES = 60
THREAD_TOKENS = 1500
OVERVIEW_TOKENS = 3000
LINE = """
    id AS message_id, thread_id, at, left(text, 4000) AS text,
    CASE WHEN role = 'other' THEN coalesce(speaker, role) || ' (not the user)' ELSE upper(role) END AS label
"""

_LEAST_OVERLAP = 0.4  # the share of a summary's words that must be in its sources
_LONGEST_TITLE = 80
_LONGEST_SUMMARY = 1000


@dataclass(frozen=True, kw_only=True)
class Line:
    """A message, a fact, or the summary of a thread."""

    message_id: int | None
    thread_id: int | None
    at: datetime
    label: str
    text: str


class Written(Shape):
    title: Phrase
    summary: str


async def summary(
    background: BackgroundModel,
    person_id: int,
    lines: Sequence[Line],
    tokens: int,
    *,
    task: str = "",
    zone: ZoneInfo | None = None,
) -> Written:
    """Raises InvalidAnswer if there is no usable one. With a zone, each line is dated."""
    corrected = await corrections.latest_query(person_id).run(background.pool)
    lines = sorted((each for each in lines if not sensitive.is_secret(each.text)), key=lambda each: each.at)
    room = min(tokens, background.profile.context_tokens) // max(len(lines), 1)

    def written(line: Line) -> str:
        notes = corrections.notes(corrections.found_in(corrected, line.text, line.at, line.message_id))
        day = f"[{line.at.astimezone(zone):%d %B %Y}] " if zone else ""
        return day + prompts.quoted(f"{one_line(line.label, 40)}: {clip(line.text, room)}{notes}")

    if not (transcript := "\n".join(map(written, lines))):
        raise InvalidAnswer
    request = "\n\n".join(filter(None, [transcript, prompts.inert(task)]))
    turns = [ChatTurn(role="system", text=prompts.text("summary")), ChatTurn(role="user", text=request)]
    answer = await background.extract(person_id, "summaries", turns, Written.model_json_schema())
    found = answers.parse(answer, Written)
    if not found.title or terms.share_present(found.summary, request) < _LEAST_OVERLAP:
        raise InvalidAnswer
    return Written(
        title=one_line(found.title, _LONGEST_TITLE),
        summary=one_line(storable(found.summary), _LONGEST_SUMMARY),
    )
