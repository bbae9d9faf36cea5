"""Detecting passwords, keys and card numbers, which stay in the archive and get no further."""

import re

from memory.text.languages import cue

_KEY = re.compile(
    r"\b(?:sk|pk|ghp|xox[a-z])[-_][\w-]{8,}|(?=[\w+/=-]*\d)(?=[\w+/=-]*[A-Za-z])[\w+/=]{20,}", re.ASCII
)
_LONG_NUMBER = re.compile(r"(?:\d[ .-]?){12,18}\d")
_LINK = re.compile(r"https?://[^\s?#@]*")


def is_secret(text: str) -> bool:
    return bool(
        cue("secret").search(text.lower())
        or _KEY.search(_LINK.sub(" ", text))
        or any(_passes_luhn(number) for number in _LONG_NUMBER.findall(text))
    )


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
