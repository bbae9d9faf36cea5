"""Getting the text out of a document."""

import io
import re
from collections.abc import Iterable

from memory import confined
from memory.companion.documents import csv_text, excel_text, office, pdf_text, powerpoint_text, word_text
from memory.companion.documents.pages import LONGEST, BadDocument, Pages
from memory.text.files import Expansion, Unreadable, check_decoded, decoded, translating_errors

__all__ = ["LONGEST", "BadDocument", "Pages", "is_office", "pages"]

_CAPS = confined.Caps(seconds=60)
_NO_MEMORY = {"XMLSyntaxError": 2, "ParseError": 1}  # lxml and expat report it as bad XML, with these codes
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]|\A\{\\rtf")


async def pages(name: str, content: bytes) -> Pages | None:
    """Extract a file's text. Returns None if it is no kind of document."""
    try:
        return await confined.call(_CAPS, _read, name, content)
    except Unreadable as error:
        raise BadDocument(error.cause) from None


async def is_office(name: str, content: bytes) -> bool:
    """Check whether a file is from an office suite, even if it cannot be read."""
    if not content.startswith((office.ZIP, office.COMPOUND)):
        return False
    try:
        return await confined.call(_CAPS, office.kind, name, content) is not None
    except BadDocument:
        return True
    except Unreadable as error:
        return error.cause == "unsafe"


def _read(name: str, content: bytes) -> Pages | None:
    if kind := office.kind(name, content):
        found: Pages | None = _of_office(kind, content)
    elif b"%PDF-" in content[:1024] or name.lower().endswith(".pdf"):
        found = _numbered(pdf_text.pages(content))
    elif (table := csv_text.text(name, content)) is not None and not _BINARY.search(table):
        found = {None: table}
    else:
        found = _of_text(name, content)
    if found is None:
        return None
    if sum(map(len, found.values())) > LONGEST:
        raise BadDocument("too_long")
    if not any(map(str.strip, found.values())):
        raise BadDocument("empty")
    return found


def _of_office(kind: office.Kind, content: bytes) -> Pages:
    try:
        if kind == "powerpoint":
            return _numbered(powerpoint_text.slides(content))
        return {None: word_text.text(content) if kind == "word" else excel_text.text(content)}
    except SyntaxError as error:
        if getattr(error, "code", None) == _NO_MEMORY.get(type(error).__name__, -1):
            raise MemoryError from None
        raise


def _of_text(name: str, content: bytes) -> Pages | None:
    with translating_errors(name), decoded(name, io.BytesIO(content), Expansion(name, len(content))) as file:
        text = file.read(LONGEST + 1)
    return None if _BINARY.search(text) else {None: check_decoded(name, text)}


def _numbered(texts: Iterable[str]) -> Pages:
    found: Pages = {}
    characters = 0
    for number, text in enumerate(texts, start=1):
        found[number] = text
        if (characters := characters + len(text)) > LONGEST:
            break
    return found
