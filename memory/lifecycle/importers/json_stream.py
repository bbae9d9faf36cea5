"""Walking a JSON file of any size, and decoding one part at a time.

Streaming parsers refuse a whole file over half an emoji, which real exports have. The standard one doesn't.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from memory.text.files import Unreadable, check_decoded

LARGEST_VALUE = 32 * 10**6  # characters
_MOST_BRACKETS = 2 * 10**6  # in one value; each costs some 70 bytes once it is decoded
_CHUNK = 2**18
_SPACE = re.compile(r"[\s\ufeff]*")
_LONGEST_TOKEN = 32
_DEEPEST = 100


class TooLarge(Exception):
    pass


class JsonStream:
    """A pull parser. After each step of `members` or `items`, the caller reads or skips one value."""

    def __init__(self, name: str, file: TextIO) -> None:
        self._name = name
        self._file = file
        self._decoder = json.JSONDecoder(strict=False)
        self._text, self._at = "", 0

    def peek(self) -> str:
        """Return the first character of what comes next, or nothing at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._at = space.end() if space else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        """Decode the next value. If it is too large, skip it and raise TooLarge."""
        try:
            return self._decode()
        except TooLarge:
            self.skip()
            raise

    def skip(self, depth: int = 0) -> None:
        try:
            self._decode(limit=_CHUNK if self.peek() in "[{" else LARGEST_VALUE)
        except TooLarge:
            if depth == _DEEPEST:
                raise self._damaged() from None
            for _ in self.members() if self.peek() == "{" else self.items():
                self.skip(depth + 1)

    def members(self) -> Iterator[str]:
        for _ in self._parts("{", "}"):
            key = self._decode() if self.peek() == '"' else None
            self._expect(":")
            yield str(key)

    def items(self) -> Iterator[int]:
        return self._parts("[", "]")

    def _parts(self, opening: str, closing: str) -> Iterator[int]:
        self._expect(opening)
        number = 0
        while self.peek() != closing:
            if number:
                self._expect(",")
            yield (number := number + 1)
        self._expect(closing)

    def _expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._damaged()
        self._at += 1

    def _decode(self, limit: int = LARGEST_VALUE) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
                # A number may go on in the next chunk.
                if len(self._text) - end > _LONGEST_TOKEN or not self._read_more():
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                is_cut = len(self._text) - error.pos <= _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if is_cut and len(self._text) - self._at > limit:
                    raise TooLarge from None
                if not is_cut or not self._read_more():
                    raise self._damaged() from None
            except (RecursionError, ValueError):
                raise self._damaged() from None

    def _read_more(self) -> bool:
        """Double the buffer, up to the largest value, so that a long one is decoded only a few times over."""
        held = len(self._text) - self._at
        more = check_decoded(self._name, self._file.read(max(_CHUNK, min(held, LARGEST_VALUE - held))))
        if more:
            self._text, self._at = self._text[self._at :] + more, 0
        if self._text.count("[") + self._text.count("{") > _MOST_BRACKETS:
            raise Unreadable(
                "unsafe",
                f"{self._name} has over {_MOST_BRACKETS:,} lists and objects in one, as no export has.",
            )
        return bool(more)

    def _damaged(self) -> Unreadable:
        return Unreadable("damaged", f"{self._name} is damaged or cut short: export or copy it again.")
