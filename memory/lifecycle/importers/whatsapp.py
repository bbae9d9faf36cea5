"""WhatsApp's "Export chat" text, from Android or an iPhone."""

import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import partial

from memory.archive import TEXT_LIMIT
from memory.lifecycle.importers import first_readings, whatsapp_headers, whatsapp_typed, whatsapp_wording
from memory.lifecycle.importers.entries import (
    DateOrder,
    Entry,
    Item,
    Omission,
    Sender,
    Skip,
    read_record,
    split_into_threads,
)
from memory.lifecycle.importers.sources import Source
from memory.lifecycle.importers.whatsapp_dates import Times
from memory.lifecycle.importers.whatsapp_headers import Header
from memory.lifecycle.importers.whatsapp_placeholders import INVISIBLE, Placeholders, is_marked
from memory.lifecycle.importers.whatsapp_senders import Senders, likely_name
from memory.text import one_line
from memory.text.files import check_decoded

_START = 600  # characters of a line that can hold its header and its sender
_UNNAMED = "Unnamed"  # for a name of nothing but invisible marks
_ODD_SPACE = re.compile(r"[^\S\n ]")
_LOG_LINE = re.compile(r"\W*(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b")
_CHAT_NAME = re.compile(
    r"(?:WhatsApp.Chat (?:with|mit|-)|Chat (?:de )?WhatsApp (?:dengan|con)) ([^/]+)", re.IGNORECASE
)
_FILE_ENDING = re.compile(r"(?: ?\(\d+\))?(?:\.(?:txt|zip|gz))*$", re.IGNORECASE)
_NOTICE = re.compile(
    r"messages (?:and calls|to this \w+) are .{0,20}end-to-end|pesan dan panggilan .{0,12}enkripsi"
    r"|.{1,80} updated the message timer",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class _RawMessage:
    line: int
    header: Header | None  # None for whatever stands before the first
    said: str  # the start of what follows the header, with plain spaces and no marks
    lines: list[str]
    typed: list[int] = field(default_factory=list)  # which of its lines only look like headers


@dataclass(frozen=True, kw_only=True)
class _Chat:
    """What takes a whole file to know."""

    name: str
    title: str | None
    times: Times
    senders: Senders
    placeholders: Placeholders
    typed: Container[int]  # the numbers of the lines that only look like headers


def is_chat(first_lines: Iterable[str]) -> bool:
    return any(_is_sure(*found) for found in map(_split, first_lines) if found)


def _split(line: str) -> tuple[Header, str] | None:
    """Split a line's start into its header and what follows."""
    plain = _ODD_SPACE.sub(" ", INVISIBLE.sub("", line[:_START])).rstrip("\n")
    header = whatsapp_headers.header(plain)
    return None if not header or _LOG_LINE.match(plain, header.end) else (header, plain[header.end :])


def _is_sure(header: Header, said: str) -> bool:
    """Check that a line is a message's first, with no others to go by. Logs and diaries have dates too."""
    if likely_name(said) is not None:
        return header.has_year or not header.is_from_iphone
    return header.has_year and header.end_mark != ":" and whatsapp_wording.is_known(header.wording)


def read(source: Source, order: DateOrder | None) -> Iterator[Item]:
    chat = _survey(replace(source, on_read=lambda _: None), order)
    return split_into_threads(
        item
        for message in _raw_messages(source, chat.typed)
        for item in read_record(f"line {message.line}", partial(_of_message, message, chat))
    )


def _survey(source: Source, order: DateOrder | None) -> _Chat:
    named = _CHAT_NAME.findall(source.name)
    title = _FILE_ENDING.sub("", named[-1]) if named else None
    senders, placeholders = Senders(title), Placeholders()

    def headers() -> Iterator[Header]:
        for message in _raw_messages(source):
            if message.header:
                senders.note(message.said)
                placeholders.note(message.said.rpartition(": ")[2].strip())
                yield message.header

    times = Times(source.name, headers(), order)
    typed = whatsapp_typed.lines(_outline(source, times, senders), senders.is_title)
    return _Chat(
        name=source.name, title=title, times=times, senders=senders, placeholders=placeholders, typed=typed
    )


def _outline(source: Source, times: Times, senders: Senders) -> Iterator[tuple[int, float, str | None, bool]]:
    """What `whatsapp_typed.lines` needs of each header."""
    form = None
    for message in _raw_messages(source):
        if (header := message.header) and not times.doubt(header):
            form = form or header.form
            with suppress(ValueError):  # which is reported when the message is read
                at = times.at(header).replace(tzinfo=UTC).timestamp()
                yield message.line, at, senders.name(message.said), header.form == form


def _raw_messages(source: Source, typed: Container[int] = ()) -> Iterator[_RawMessage]:
    message, size = _RawMessage(line=1, header=None, said="", lines=[]), 0
    with source.text() as file:
        for number, line in enumerate(iter(lambda: file.readline(2 * TEXT_LIMIT), ""), start=1):
            found = _split(check_decoded(source.name, line))
            if number in typed:
                message.typed.append(len(message.lines))
            elif found and _begins_message(*found, message.header):
                if "".join(message.lines).strip():
                    yield message
                message, size = _RawMessage(line=number, header=found[0], said=found[1], lines=[]), 0
            if size <= 2 * TEXT_LIMIT:
                message.lines.append(line)
                size += len(line)
    yield message


def _begins_message(header: Header, said: str, last: Header | None) -> bool:
    """Tell a header from a date that was typed, or a chat that was pasted, within a message."""
    if last is None:
        return header.has_year or _is_sure(header, said)
    if header.style != last.style:
        return False
    return (header.has_year and likely_name(said) is not None) or header.form == last.form


def _of_message(message: _RawMessage, chat: _Chat) -> Iterator[Item]:
    place, header, said = f"line {message.line}", message.header, message.said
    if not header:
        yield Skip(place=place, reason="it stands before the first date")
        return
    name = chat.senders.name(said)
    if name is None or _NOTICE.match(said[len(name) + 1 :].lstrip()):
        yield Skip(place=place, reason=Omission.NOTICE)
        return
    if doubt := chat.times.doubt(header):
        yield Skip(place=place, reason=doubt)
        return
    at = chat.times.at(header)
    # Taken from the lines as they were written, since the marks and spaces in them mean something.
    *before, after_colon = "".join(message.lines).split(":", header.colons + 1)
    # Earlier releases ended the message at its first typed header.
    first_body = "".join(message.lines[: min(message.typed, default=None)]).split(":", header.colons + 1)[-1]
    first = first_readings.of_whatsapp(
        at, chat.times.written_date(header), said, first_body, is_bracketed=header.end_mark == "]"
    )
    # No name is empty, so with not even a mark before it, the colon is the name's own.
    if not name and before[-1].endswith(" ") and (rest := likely_name(said[1:])):
        name, first = f":{rest}", first_readings.of_unnamed(at, first_body)
    body = after_colon.split(":", name.count(":"))[-1]
    speaker = one_line(name).removeprefix("~ ") or _UNNAMED
    is_owner = False if chat.senders.is_title(speaker) else None
    yield Entry(
        place=place,
        at=at,
        role=Sender(platform="whatsapp", chat=chat.name, name=speaker, is_owner=is_owner),
        text=chat.placeholders.removed(
            body, is_from_iphone=header.is_from_iphone, has_attachment=is_marked(message.lines[0])
        ),
        thread=f"whatsapp:{chat.title or chat.name}",
        title=chat.title,
        speaker=speaker,
        platform="whatsapp",
        first_reading=first,
    )
