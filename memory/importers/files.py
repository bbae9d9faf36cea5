"""Opening a user's file as text, however it was compressed and saved."""

import codecs
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from memory.errors import KenangError

_DECOMPRESSORS: dict[bytes, Callable[[io.BufferedReader], Any]] = {
    b"\x1f\x8b": lambda raw: gzip.GzipFile(fileobj=raw),
    b"\xfd7zXZ\x00": lzma.LZMAFile,
}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Bytes that are not valid UTF-8 read as lone surrogates, so that a reader can say where they are."""
    try:
        with ExitStack() as stack:
            raw = stack.enter_context(path.open("rb"))
            unpack = next(
                (open_ for magic, open_ in _DECOMPRESSORS.items() if raw.peek(8).startswith(magic)), None
            )
            data = stack.enter_context(io.BufferedReader(unpack(raw))) if unpack else raw
            encoding = encoding_of(data.peek(4)[:4])
            yield stack.enter_context(io.TextIOWrapper(data, encoding, errors="surrogateescape"))
    except (EOFError, lzma.LZMAError, zlib.error, gzip.BadGzipFile, UnicodeDecodeError):
        raise KenangError(f"{path} is damaged or cut short: copy it again.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise KenangError(f"{path} cannot be read ({error.strerror}): give the path of a file.") from None


def encoding_of(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[:2].count(0) == 1:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"
