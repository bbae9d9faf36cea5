"""WhatsApp's "Export chat" text, from Android or an iPhone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial

from memory.archive import TEXT_LIMIT
from memory.lifecycle.importers import whatsapp_dates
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
from memory.lifecycle.importers.whatsapp_dates import Header
from memory.text import one_line, terms
from memory.text.files import check_decoded

_LTR = "\u200e"  # the left-to-right mark: an iPhone puts it before whatever nobody typed
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_ODD_SPACE = re.compile(r"[^\S\n]")
_NAME_AND_TEXT = re.compile(r'((?:[^:"“”\n]|["“][^:"“”\n]*["”]){1,80}?) ?:(?!//) ?(.*)', re.DOTALL)
_LOG_LINE = re.compile(r"\W*(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b")
_MARKED = re.compile(
    rf"\A{_LTR}[^\W\d].*|{_LTR}<[^<>\n]+>\s*\Z|{_LTR}[\w ]+ (?:omitted|tidak disertakan)\s*\Z"
)
_CHAT_NAME = re.compile(
    r"(?:WhatsApp.Chat (?:with|mit|-)|Chat (?:de )?WhatsApp (?:dengan|con)) ([^/]+)", re.IGNORECASE
)
_FILE_ENDING = re.compile(r"(?: ?\(\d+\))?(?:\.(?:txt|zip|gz))*$", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"""
      ^ < (?:m[eéí]di|multimedia|archivo|arquivo) [^<>\n]* [ ] [^<>\n]+ > $
    | ^ < (?:attached|terlampir): [^<>\n]+ > $
    | < (?:this[ ]message[ ]was[ ]edited | pesan[ ]ini[ ]diedit | se[ ]editó[ ]este[ ]mensaje) \.? > \Z
    | ^ .+\.\w{2,5} [ ] \( (?:file[ ]attached|file[ ]terlampir) \) $
    | ^ [A-Z]{3}-\d{8}-WA\d+\.\w+ [ ] \(.+\) $
    | \A (?:
        null | this[ ]message[ ]was[ ]deleted | you[ ]deleted[ ]this[ ]message
        | pesan[ ]ini[ ](?:telah[ ])?dihapus | anda[ ](?:telah[ ])?menghapus[ ]pesan[ ]ini
        | (?:image|video|audio|sticker|gif|document|contact[ ]card)[ ]omitted
        | (?:gambar|video|audio|stiker|gif|dokumen|kartu[ ]kontak)[ ]tidak[ ]disertakan
        | se[ ]eliminó[ ]este[ ]mensaje | mensagem[ ]apagada | diese[ ]nachricht[ ]wurde[ ]gelöscht
        | missed[ ](?:voice|video)[ ]call | panggilan[ ](?:suara|video)[ ]tak[ ]terjawab
    ) \.? \Z
    """,
    re.IGNORECASE | re.VERBOSE | re.MULTILINE,
)
_NOTICE = re.compile(
    r"messages (?:and calls|to this \w+) are .{0,20}end-to-end|pesan dan panggilan .{0,12}enkripsi"
    r"|.{1,80} updated the message timer",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class _RawMessage:
    line: int
    header: Header | None  # None for whatever stands before the first
    lines: list[str]


def header(line: str) -> Header | None:
    plain = _plain(line[:200])
    found = whatsapp_dates.header(plain)
    return None if not found or _LOG_LINE.match(plain, found.end) else found


def _plain(text: str) -> str:
    return _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))


def read(source: Source, order: DateOrder | None) -> Iterator[Item]:
    without_progress = replace(source, on_read=lambda _: None)
    days = (message.header.day for message in _raw_messages(without_progress) if message.header)
    calendar = whatsapp_dates.calendar(source.name, days, order)
    named = _CHAT_NAME.findall(source.name)
    title = _FILE_ENDING.sub("", named[-1]) if named else None

    def items() -> Iterator[Item]:
        for message in _raw_messages(source):
            day = calendar[message.header.day] if message.header else None
            yield from read_record(
                f"line {message.line}", partial(_of_message, message, day, source.name, title)
            )

    return split_into_threads(items())


def _raw_messages(source: Source) -> Iterator[_RawMessage]:
    message, size, style = _RawMessage(line=1, header=None, lines=[]), 0, None
    with source.text() as file:
        for number, line in enumerate(iter(lambda: file.readline(2 * TEXT_LIMIT), ""), start=1):
            found = header(check_decoded(source.name, line))
            # A line in another style has been pasted into a message.
            if found and style in (None, found.style):
                if "".join(message.lines).strip():
                    yield message
                message, size, style = (
                    _RawMessage(line=number, header=found, lines=[]),
                    0,
                    found.style,
                )
            if size <= 2 * TEXT_LIMIT:
                message.lines.append(line)
                size += len(line)
    yield message


def _of_message(message: _RawMessage, day: date | None, chat: str, title: str | None) -> Iterator[Item]:
    place, header = f"line {message.line}", message.header
    if not header:
        yield Skip(place=place, reason="it stands before the first date")
        return
    if not day or not header.clock:
        raise ValueError
    first, *rest = message.lines
    plain = _plain(first)
    said = _NAME_AND_TEXT.fullmatch(plain, header.end)
    if not said or _NOTICE.match(said[2]):
        yield Skip(place=place, reason=Omission.NOTICE)
        return
    # Taken from the line as it was written, since the marks and spaces in it mean something.
    body = first.split(":", plain.count(":", 0, said.start(2)))[-1] + "".join(rest)
    if header.style.startswith("["):
        body = _MARKED.sub("", body.strip())
    name = one_line(said[1]).removeprefix("~ ")
    is_other_side = title and terms.words(title) == terms.words(name)
    yield Entry(
        place=place,
        at=datetime.combine(day, header.clock),
        role=Sender(platform="whatsapp", chat=chat, name=name, is_owner=False if is_other_side else None),
        text=_PLACEHOLDER.sub("", _INVISIBLE.sub("", body).strip()).strip(),
        thread=f"whatsapp:{title or chat}",
        title=title,
        speaker=name,
        platform="whatsapp",
    )
