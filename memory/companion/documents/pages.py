"""What reading a document gives, or why it gives nothing."""

from typing import Literal

from memory.text.files import Cause

LONGEST = 1_000_000  # characters

Pages = dict[int | None, str]
"""A PDF's text by page, a presentation's by slide, or any other's under None."""


class BadDocument(Exception):
    def __init__(self, cause: Cause | Literal["empty", "too_long", "locked", "other_format"]) -> None:
        self.cause = cause
