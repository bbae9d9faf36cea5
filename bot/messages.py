"""The two message types, which are all that the core knows of a platform."""

import mimetypes
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self

Style = Literal[
    "bold", "italic", "strikethrough", "spoiler", "code", "pre", "link", "quote", "heading", "bullet"
]
FINAL = "!"
MOST_ROWS = MOST_IN_A_ROW = 5  # of buttons, on Discord


def in_topic(chat: str, topic: object) -> str:
    """The address of one topic in a chat or, with none, of the chat."""
    return f"{chat}/{topic}" if topic else chat


def chat_and_topic(address: str) -> tuple[str, str | None]:
    chat, _, topic = address.partition("/")
    return chat, topic or None


@dataclass(frozen=True, kw_only=True)
class Attachment:
    kind: Literal["photo", "voice", "document", "video", "unreadable"]
    name: str = ""
    size: int = 0  # in bytes, if the platform says
    reference: str = field(default="", repr=False)  # for `Platform.download`

    @classmethod
    def of_file(cls, name: str, mime_type: str | None, size: int | None, reference: str) -> Self:
        family = (mime_type or mimetypes.guess_type(name)[0] or "").partition("/")[0]
        if family == "video":
            return cls(kind="video")  # nothing can read it, so it is not fetched
        kinds: dict[str, Any] = {"image": "photo", "audio": "voice"}
        return cls(kind=kinds.get(family, "document"), name=name, size=size or 0, reference=reference)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class Button:
    label: str
    key: str  # which comes back as an Incoming's `pressed`; at most 25 characters


def is_final(key: str) -> bool:
    """Whether pressing this button settles its message, whose buttons can then be taken away."""
    return key.endswith(FINAL)


@dataclass(frozen=True)
class Span:
    """A formatted stretch of some text."""

    style: Style
    start: int
    end: int
    detail: str = ""  # a link's address, the language of a block of code, or a heading's marks


@dataclass(frozen=True, kw_only=True)
class Incoming:
    """One direct message, from any platform."""

    platform: str
    id: str  # unique on its platform, and the same when it is delivered again
    sender: str  # the account's id on its platform
    sender_name: str
    address: str  # where replies go: its chat, or a topic in that
    at: datetime  # when it was sent, by the platform's clock
    text: str  # a command is its typed form: "/search launch"
    language: str | None = None  # the language of the sender's app, such as "id" or "en-GB"
    forwarded: bool = False  # the words are somebody else's
    attachments: tuple[Attachment, ...] = ()  # `text` is then their caption, and may be empty
    quoted: str | None = None  # the words that it replies to
    replies_to: str | None = None  # and the id of their message, as an Incoming has or would have it
    revises: str | None = None  # the id of the Incoming that it edits or, if it has no text, deletes
    pressed: str | None = None  # the key of a Button; it then has no text


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """Something to say to one address."""

    address: str
    key: str  # at most 25 characters, and the same on every attempt to send this
    text: str
    markdown: bool = False  # if not, every character shows as it is
    spans: tuple[Span, ...] = ()  # of one piece, whose Markdown has been parsed
    answers: str | None = None  # the id of the Incoming that it answers
    is_error: bool = False  # it says that something failed
    tried_at: datetime | None = None  # when an earlier attempt was made, which may have arrived
    picture: bytes | None = None  # a PNG or JPEG, which is left out where it cannot be shown
    file: File | None = None  # something to download, which the text introduces
    voice: bytes | None = field(default=None, repr=False)  # Ogg Opus, which is sent in place of the text
    buttons: tuple[tuple[Button, ...], ...] = ()  # in rows
