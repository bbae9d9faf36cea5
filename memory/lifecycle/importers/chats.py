"""What exports from messengers share: objects that describe a chat, each with a long list of messages."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from memory.lifecycle.importers.conversations import Record
from memory.lifecycle.importers.entries import Item, read_record, split_into_threads
from memory.lifecycle.importers.json_stream import JsonStream, TooLarge
from memory.lifecycle.importers.sources import Source

_DESCRIPTIVE = ("id", "name", "type", "channel", "guild", "personal_information")


def read(
    source: Source, of_message: Callable[[Record, Record, Record, str], Iterable[Item]]
) -> Iterator[Item]:
    """Read each chat's messages. `of_message` gets one, its chat, the file's top object, and its place."""
    # What describes a chat may stand after its messages, so the file is gone through once for that.
    top: Record = {}
    with replace(source, on_read=lambda _: None).text() as file:
        chats = []
        for chat, stream in _message_lists(JsonStream(source.name, file), top):
            chats.append(chat)
            for _ in stream.items():
                stream.skip()

    def messages(chat: Record, stream: JsonStream, where: str) -> Iterator[Item]:
        for number in stream.items():
            place = f"{where}message {number}"
            yield from read_record(place, partial(of_message, _value(stream), chat, top, place))

    with source.text() as file:
        for number, (_, stream) in enumerate(_message_lists(JsonStream(source.name, file), {})):
            where = f"chat {number + 1}, " if len(chats) > 1 else ""
            yield from split_into_threads(messages(chats[number], stream, where))


def _message_lists(stream: JsonStream, chat: Record) -> Iterator[tuple[Record, JsonStream]]:
    """Yield before each list of messages, and fill `chat` in on the way."""
    for key in stream.members():
        if key == "messages" and stream.peek() == "[":
            yield chat, stream
        elif key in ("chats", "left_chats") and stream.peek() == "{":
            yield from _message_lists(stream, {})
        elif key == "list" and stream.peek() == "[":
            for _ in stream.items():
                yield from _message_lists(stream, {})
        elif key in _DESCRIPTIVE:
            chat[key] = _value(stream)
        else:
            stream.skip()


def _value(stream: JsonStream) -> Any:
    with suppress(TooLarge):
        return stream.value()
    return None
