"""What exports from assistants share: a list of conversations, each a tree of edits and regenerations."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from memory.lifecycle.importers.entries import Item, Skip, parse_timestamp, read_record
from memory.lifecycle.importers.json_stream import LARGEST_VALUE, JsonStream, TooLarge
from memory.lifecycle.importers.sources import Source

Record = dict[str, Any]
_NEVER = datetime.min.replace(tzinfo=UTC)


def read(source: Source, of_conversation: Callable[[Record, str], Iterable[Item]]) -> Iterator[Item]:
    with source.text() as file:
        for number, record in enumerate(_records(JsonStream(source.name, file)), start=1):
            place = f"conversation {number}"
            if record is None:
                yield Skip(place=place, reason=f"it is over {LARGEST_VALUE:,} characters")
            else:
                yield from read_record(place, partial(of_conversation, record, place))


def _records(stream: JsonStream) -> Iterator[Any]:
    """Yield the conversations of an array, of an object that wraps one, or that stand one after another."""
    while stream.peek():
        if stream.peek() == "[":
            yield from (_record(stream) for _ in stream.items())
            continue
        lone, is_wrapper = {}, False
        for key in stream.members():
            if key == "conversations" and stream.peek() == "[":
                is_wrapper = True
                yield from (_record(stream) for _ in stream.items())
            else:
                lone[key] = _record(stream)
        if not is_wrapper:
            yield lone


def _record(stream: JsonStream) -> Any:
    try:
        return stream.value() or {}
    except TooLarge:
        return None


def visible_branch(
    parents: Mapping[str, str | None], times: Mapping[str, object], leaf: str | None
) -> list[str]:
    """Find the branch that the user last saw, from its root. With no links at all, everything is on it."""
    if not any(parent in parents for parent in parents.values()):
        return sorted(parents, key=lambda node: ordered_time(times[node], _NEVER))
    if leaf not in parents:
        inner = set(parents.values())
        leaves = [node for node in reversed(list(parents)) if node not in inner] or list(parents)
        leaf = max(leaves, key=lambda node: ordered_time(times[node], _NEVER))
    branch: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in branch:  # a damaged tree can have a cycle
        branch[leaf] = None
        leaf = parents[leaf]
    return list(reversed(branch))


def ordered_time(value: object, before: datetime | None) -> datetime:
    """Read a turn's time. One that is missing, or earlier than the turn before it, becomes that turn's."""
    if not value and before:
        return before
    at = parse_timestamp(value)
    at = at.replace(tzinfo=at.tzinfo or UTC)
    return max(at, before or at)
