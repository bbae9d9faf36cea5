"""What the tools return. The fields are public, and their descriptions are for the model that reads them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from memory import Claim, Message
from memory.archive import Role
from memory.claims import attributes
from memory.claims.timeline import ClaimType, Ending
from memory.text import one_line

_LONGEST_QUOTE = 300
_MOST_OUTDATED = 3


class Said(BaseModel):
    id: int
    at: Annotated[datetime, Field(description="In the user's time zone")]
    role: Annotated[Role, Field(description="Only `user` is the user's own words")]
    speaker: str | None
    platform: str | None
    text: str
    is_cut: Annotated[bool, Field(description="The message is longer than `text`")]
    length: Annotated[int, Field(description="Of the whole message, in characters")]
    outdated: Annotated[list[str], Field(description="What it stated that was wrong, or no longer holds")]

    @classmethod
    def of(cls, message: Message, text: str, zone: ZoneInfo, outdated: Sequence[Claim]) -> "Said":
        return cls(
            id=message.id,
            at=message.at.astimezone(zone).replace(microsecond=0),
            role="other" if message.origin == "forwarded" else message.role,
            speaker=message.name,
            platform=message.platform,
            text=text,
            is_cut=text != message.text,
            length=len(message.text),
            outdated=[one_line(each.wording, 120) for each in outdated[:_MOST_OUTDATED]],
        )


class Fact(BaseModel):
    subject: Annotated[str, Field(description="`user`, or a name")]
    attribute: str
    value: str
    kind: ClaimType
    source: Annotated[
        Literal["user", "correction", "assistant"],
        Field(description="The user's words, their own edit, or an assistant's note"),
    ]
    quote: Annotated[str | None, Field(description="The user's exact words")]
    said_on: Annotated[date, Field(description="Words such as 'tomorrow' count from this day")]
    ending: Annotated[Ending | None, Field(description="Why it no longer holds, if it does not")]

    @classmethod
    def of(cls, claim: Claim, zone: ZoneInfo) -> "Fact":
        is_noted = attributes.is_by_assistant(claim.attribute)
        return cls(
            subject=claim.subject,
            attribute=claim.attribute,
            value=one_line(claim.value, _LONGEST_QUOTE),
            kind=claim.type,
            source="correction" if not claim.quote else "assistant" if is_noted else "user",
            quote=None if is_noted else one_line(claim.quote, _LONGEST_QUOTE) or None,
            said_on=claim.said_at.astimezone(zone).date(),
            ending=claim.ending,
        )


class Match(Said):
    has_words: Annotated[bool, Field(description="If not, it is only near in meaning, and may be unrelated")]


class Found(BaseModel):
    messages: Annotated[list[Match], Field(description="The best first")]
    total: Annotated[int, Field(description="How many messages have all the words, shown or not")]
    facts: list[Fact]


class Conversation(BaseModel):
    title: str | None
    messages: Annotated[list[Said], Field(description="The oldest first")]
    has_earlier: bool
    has_later: bool


class Someone(BaseModel):
    name: str
    relation: Annotated[str | None, Field(description="To the user")]
    nicknames: list[str]
    summary: str | None


class Known(BaseModel):
    entities: Annotated[list[Someone], Field(description="Whom `about` means. Namesakes are all listed.")]
    facts: list[Fact]
    has_more: bool


class Rule(BaseModel):
    rule: str
    is_pinned: Annotated[bool, Field(description="It applies whatever the subject")]
    taught_on: date


class Rules(BaseModel):
    lessons: list[Rule]
    has_more: bool
