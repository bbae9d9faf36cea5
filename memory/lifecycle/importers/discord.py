"""DiscordChatExporter's JSON."""

from collections.abc import Iterator

from memory.lifecycle.importers.conversations import Record
from memory.lifecycle.importers.entries import Entry, Item, Omission, Sender, Skip, label, parse_timestamp

_SPEECH = ("Default", "Reply", "0", "19", "20")  # kinds that it has no name for come as numbers


def of_message(message: Record, chat: Record, _top: Record, place: str) -> Iterator[Item]:
    if str(message.get("type", "Default")) not in _SPEECH:
        yield Skip(place=place, reason=Omission.NOTICE)
        return
    channel, author = chat.get("channel") or {}, message["author"]
    names = label(author.get("nickname") or author["name"]) or "", label(author["name"])
    is_other_side = channel.get("type") == "DirectTextChat" and label(channel.get("name")) in names
    sender = Sender(
        platform="discord",
        chat=str(channel.get("id")),
        name=names[0],
        alias=names[1],
        id=label(author.get("id")),
        is_owner=False if is_other_side else None,
    )
    forwarded = (message.get("forwardedMessage") or {}).get("content")
    is_forwarded = forwarded and not message.get("content")
    yield Entry(
        place=place,
        at=parse_timestamp(message["timestamp"]),
        role="other" if is_forwarded or author.get("isBot") else sender,
        text=message.get("content") or forwarded or "",
        id=f"discord:{message['id']}",
        thread=f"discord:{sender.chat}",
        title=channel.get("name"),
        speaker=f"Forwarded by {sender.name}" if is_forwarded else sender.name,
        platform="discord",
    )
