"""Getting the text out of a document."""

import asyncio
import io
import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import Literal

from memory.text import storable
from memory.text.files import Unreadable, check_decoded, decoded, translating_errors

LONGEST = 1_000_000  # characters
_PDF_SECONDS = 90
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]|\A\{\\rtf")

Pages = dict[int | None, str]
"""A PDF's text by page, or any other's under None."""


class BadDocument(Exception):
    def __init__(self, cause: Literal["corrupt", "empty", "too_long", "encoding"]) -> None:
        self.cause = cause


async def pages(name: str, content: bytes) -> Pages | None:
    """Extract a file's text. Returns None if it is neither text nor a PDF."""
    is_pdf = b"%PDF-" in content[:1024] or name.lower().endswith(".pdf")
    found = await _of_pdf(content) if is_pdf else _of_text(name, content)
    if found is None:
        return None
    if sum(map(len, found.values())) > LONGEST:
        raise BadDocument("too_long")
    if not any(map(str.strip, found.values())):
        raise BadDocument("empty")
    return found


def _of_text(name: str, content: bytes) -> Pages | None:
    try:
        with translating_errors(name), decoded(name, io.BytesIO(content)) as file:
            text = file.read(LONGEST + 1)
        return None if _BINARY.search(text) else {None: check_decoded(name, text)}
    except Unreadable as error:
        raise BadDocument("encoding" if error.cause == "encoding" else "corrupt") from None


async def _of_pdf(content: bytes) -> Pages:
    program = Path(__file__).with_name("pdf_text.py")
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", program, str(LONGEST), stdin=PIPE, stdout=PIPE, stderr=DEVNULL
    )
    try:
        output, _ = await asyncio.wait_for(child.communicate(content), _PDF_SECONDS)
        return {number: storable(f"{text}\n") for number, text in enumerate(json.loads(output), start=1)}
    except (TimeoutError, ValueError):
        raise BadDocument("corrupt") from None
    finally:
        with suppress(ProcessLookupError):
            child.kill()
        await child.wait()
