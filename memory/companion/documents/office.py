"""Telling an office suite's file by what is in it, whatever it is called."""

import io
import zipfile
from typing import Literal

from memory.companion.documents.pages import BadDocument
from memory.text.files import Expansion

Kind = Literal["word", "excel", "powerpoint"]

ZIP = b"PK\x03\x04"
COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # holds the formats of before 2007, and any with a password
_SUFFIXES = (".docx", ".xlsx", ".xlsm", ".pptx")
_FOLDERS: dict[str, Kind] = {"word/": "word", "xl/": "excel", "ppt/": "powerpoint"}
_OLD_STREAMS = ("WordDocument", "Workbook", "Book", "PowerPoint Document")
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument"
_STRICT = b"purl.oclc.org/ooxml"  # "Strict Open XML", which the libraries would take for empty or damaged


def kind(name: str, content: bytes) -> Kind | None:
    """Returns None for any other file, and raises for one of theirs that cannot be read."""
    if content.startswith(COMPOUND):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise BadDocument("locked")
        if any(stream.encode("utf-16-le") in content for stream in _OLD_STREAMS):
            raise BadDocument("other_format")
    if not content.startswith(ZIP):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return _of_zip(archive, Expansion(name, len(content)))
    except zipfile.BadZipFile:
        if name.lower().endswith(_SUFFIXES):
            raise BadDocument("damaged") from None
        return None


def _of_zip(archive: zipfile.ZipFile, expansion: Expansion) -> Kind | None:
    names = archive.namelist()
    if "mimetype" in names and _start(archive, "mimetype").startswith(_OPEN_DOCUMENT):
        raise BadDocument("other_format")
    kinds = [kind for folder, kind in _FOLDERS.items() if any(name.startswith(folder) for name in names)]
    if not kinds or "_rels/.rels" not in names:
        return None
    expansion.check(sum(each.file_size for each in archive.infolist()))
    if "xl/workbook.bin" in names or _STRICT in _start(archive, "_rels/.rels"):
        raise BadDocument("other_format")
    return kinds[0]


def _start(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(4096)
