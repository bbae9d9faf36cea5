"""What a server's error itself says, without the words of ours that it quotes."""

import re
from collections.abc import Mapping
from typing import Any

from memory.models import wire

_QUOTING_FIELDS = ("failed_generation", "input", "prompt", "messages", "body", "flagged_input")
_LONGEST = 4000  # characters
_WORD = re.compile(r"\w+")
_ESCAPE = re.compile(r"(?<!\\)\\+[nrt]")
_ECHO = 6  # words in a row; fewer can be the same by chance


def of(body: object, request: Mapping[str, Any]) -> str:
    """The error in lower case, without our own words: a user's "too long" must not pass for its cause."""
    text = _ESCAPE.sub(" ", str(_without_quotes(body))[:_LONGEST]).lower()
    found = list(_WORD.finditer(text))
    words = [each[0] for each in found]
    echoed: set[int] = set()
    for message in request["messages"]:
        said = _WORD.findall(wire.text_of(message).lower())
        # The last words too, as few as they are: they follow our notes in the same message.
        last = _WORD.findall(wire.text_of(message).lower().rpartition("\n")[2])[-_ECHO:]
        runs = {tuple(said[at : at + _ECHO]) for at in range(len(said) - _ECHO + 1)}
        for at in range(len(words)):
            if tuple(words[at : at + _ECHO]) in runs:
                echoed.update(range(at, at + _ECHO))
            if message["role"] == "user" and words[at : at + len(last)] == last:
                echoed.update(range(at, at + len(last)))
    for at in sorted(echoed, reverse=True):
        text = text[: found[at].start()] + text[found[at].end() :]
    return text


def _without_quotes(body: object) -> object:
    if isinstance(body, list):
        return [_without_quotes(each) for each in body]
    if isinstance(body, dict):
        return {name: _without_quotes(each) for name, each in body.items() if name not in _QUOTING_FIELDS}
    return body
