"""The two message types, and what an adapter does with them."""

import mimetypes
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Literal, Protocol, Self

from memory.errors import KenangError


@dataclass(frozen=True, kw_only=True)
class Attachment:
    kind: Literal["photo", "voice", "document", "other"]
    name: str = ""
    size: int = 0  # in bytes, if the platform says
    reference: str = field(default="", repr=False)  # for `Platform.download`

    @classmethod
    def of_file(cls, name: str, mime_type: str | None, size: int | None, reference: str) -> Self:
        family = (mime_type or mimetypes.guess_type(name)[0] or "").partition("/")[0]
        kinds: dict[str, Any] = {"image": "photo", "audio": "voice", "video": "other"}
        return cls(kind=kinds.get(family, "document"), name=name, size=size or 0, reference=reference)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class Incoming:
    """One direct message, from any platform."""

    platform: str
    id: str  # unique on its platform, and the same when it is delivered again
    sender: str  # the account's id on its platform
    sender_name: str
    address: str  # where replies go
    at: datetime  # when it was sent, by the platform's clock
    text: str  # a command is its typed form: "/search launch"
    language: str | None = None  # the language of the sender's app, such as "id" or "en-GB"
    forwarded: bool = False  # the words are somebody else's
    attachments: tuple[Attachment, ...] = ()  # `text` is then their caption, and may be empty
    quoted: str | None = None  # the words that it replies to
    revises: str | None = None  # the id of the Incoming that it edits or, if it has no text, deletes


@dataclass(frozen=True, kw_only=True)
class Chat:
    """Someone whose messages may have been missed."""

    sender: str
    address: str | None  # unknown until they have written
    last_id: str | None  # of the last Incoming from them
    since: datetime  # when we were last listening, in place of that


@dataclass(frozen=True, kw_only=True)
class Outgoing:
    """Something to say to one address."""

    address: str
    key: str  # at most 25 characters, and the same on every attempt to send this
    text: str
    markdown: bool = False  # if not, every character shows as it is
    answers: str | None = None  # the id of the Incoming that it answers
    is_error: bool = False  # it says that something failed
    tried_at: datetime | None = None  # of an earlier attempt, which may have arrived
    picture: bytes | None = (
        None  # a PNG or JPEG that adds to the text, and is left out where it cannot be shown
    )
    file: File | None = None  # something to download, which the text introduces


@dataclass(frozen=True, kw_only=True)
class MenuEntry:
    """A chat command, as a platform's menu lists it."""

    name: str
    descriptions: Mapping[str, str]  # by language; "en" is always there
    argument: str | None = None  # the name of its one optional argument


class Unreachable(KenangError):
    """The platform did not answer at all, which may pass."""


class SendLater(Exception):
    """The platform cannot take a message now."""

    def __init__(self, seconds: float | None = None) -> None:
        super().__init__(seconds)
        self.seconds = seconds  # the wait that the platform asked for, if it named one


class Undeliverable(Exception):
    """The platform will never take this message. The reason is fit for a log."""


class Blocked(Undeliverable):
    """The platform will take nothing for this address, until its user does something about it."""


class Host(Protocol):
    """What an adapter reports to."""

    @property
    def menu(self) -> Sequence[MenuEntry]: ...

    async def accept(self, incoming: Incoming) -> None:
        """Returns once the message is committed. Harmless to repeat. If it raises, it was not stored."""

    async def heard(self) -> None:
        """The platform has just answered, so all is well with it. Never raises."""

    async def troubled(self, problem: str) -> None:
        """Something that the owner must fix keeps messages from arriving. Never raises."""

    async def chats(self) -> Sequence[Chat]:
        """For a platform that does not keep messages for a bot that is away."""

    async def before_login(self) -> None:
        """Waits, if this bot has been logging in too often."""


class Outlet(Protocol):
    """The sending half of an adapter."""

    name: str

    def split(self, text: str, *, markdown: bool) -> list[str]:
        """Cut text into pieces that `send` takes, the same way every time."""

    async def send(self, piece: Outgoing) -> None:
        """Send one piece, or raise SendLater or Undeliverable."""

    def typing(self, address: str) -> AbstractAsyncContextManager[Callable[[str], None] | None]:
        """Show that a reply is on its way. Never raises, and never delays the reply.

        An adapter that can show a draft yields a function that takes the reply so far.
        """


class Platform(Outlet, Protocol):
    """An adapter for a chat service."""

    keeps_messages: timedelta | None  # for a bot that is away; None is for ever
    largest_file: int  # that it takes from a bot, in bytes

    async def connect(self) -> str:
        """Check the token and return the bot's username, or raise Unreachable or another KenangError."""

    def how_to_pair(self, code: str) -> str:
        """The steps by which the owner reaches the connected bot, and gives it this code."""

    async def receive(self, host: Host) -> None:
        """Publish the menu, then hand every direct message to the host, in order, until cancelled.

        Waits out passing trouble, and raises KenangError only when it cannot go on.
        """

    async def download(self, reference: str) -> bytes:
        """An Attachment's content. Raises SendLater or Unreachable."""

    async def close(self) -> None:
        """Release its connections. Safe whether or not `connect` succeeded."""
