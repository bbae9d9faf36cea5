"""The parts of a message that each get a vector."""

from memory.archive.messages import Role
from memory.text import sentences

_PASSAGE_BYTES = 480  # about what a small encoder reads
_SHORTEST_SENTENCE = 30  # "Thanks!" alone would match every other "Thanks!"
_MOST_PASSAGES = 256

LONGEST_EMBEDDED = _PASSAGE_BYTES * _MOST_PASSAGES


def of_message(text: str, role: Role) -> list[str]:
    """Split a message into the texts to embed: its opening as a whole, and then its parts.

    One vector for several subjects finds none of them. A short message's parts are sentences, and a long
    one's are passages and its last sentence, where people add what is on their mind after a paste. The bot's
    long replies are most of an archive's text and the least of its memories, so
    only their opening is embedded, and keywords find the rest.
    """
    pieces = sentences(text[:LONGEST_EMBEDDED])
    passages = _pack(pieces)
    if len(passages) == 1:
        parts = _merge_short(pieces)
        return passages + (parts if len(parts) > 1 else [])
    if role == "assistant":
        return passages[:1]
    return [*passages[:_MOST_PASSAGES], *_merge_short(sentences(text[-_PASSAGE_BYTES:]))[-1:]]


def of_text(text: str) -> list[str]:
    """Split a text into passages, dropping nothing."""
    return _pack(sentences(text))


def _pack(pieces: list[str]) -> list[str]:
    passages = [""]
    for piece in pieces:
        if _size(passages[-1] + piece) > _PASSAGE_BYTES and passages[-1]:
            passages.append("")
        passages[-1] += piece
    return passages


def _merge_short(pieces: list[str]) -> list[str]:
    parts: list[str] = []
    for piece in pieces:
        if parts and min(_size(parts[-1]), _size(piece) * 2) < _SHORTEST_SENTENCE:
            parts[-1] += piece
        else:
            parts.append(piece)
    return parts


def _size(text: str) -> int:
    return len(text.encode())  # a Chinese character is three bytes, and says as much as three letters
