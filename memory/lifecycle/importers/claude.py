"""Claude's export."""

from collections.abc import Iterator

from memory.archive import Role
from memory.lifecycle.importers.conversations import Record, ordered_time, visible_branch
from memory.lifecycle.importers.entries import Entry, Item, Omission, Skip

_ROLES: dict[str, Role] = {"human": "user", "assistant": "assistant"}


def of_conversation(conversation: Record, place: str) -> Iterator[Item]:
    listed = enumerate(conversation["chat_messages"] or ())
    messages = {message.get("uuid") or str(number): message for number, message in listed}
    branch = visible_branch(
        _parents(messages),
        {key: message.get("created_at") for key, message in messages.items()},
        conversation.get("current_leaf_message_uuid") or None,
    )
    yield from (Skip(place=place, reason=Omission.HIDDEN_BRANCH) for _ in messages.keys() - set(branch))
    chat, at = conversation.get("uuid") or conversation["created_at"], None
    for key in branch:
        message = messages[key]
        at = ordered_time(message.get("created_at") or (None if at else conversation.get("created_at")), at)
        role = _ROLES[message["sender"]]
        yield Entry(
            place=place,
            at=at,
            role=role,
            text=_text(message),
            id=f"claude:{chat}:{key}",
            thread=f"claude:{chat}",
            title=conversation.get("name") or None,
            speaker=None if role == "user" else "Claude",
            platform="claude",
        )


def _parents(messages: dict[str, Record]) -> dict[str, str | None]:
    """Map each message to its parent. Older messages have no links, and follow one another."""
    return {
        key: messages[key].get("parent_message_uuid") or previous
        for previous, key in zip([None, *messages], messages, strict=False)
    }


def _text(message: Record) -> str:
    """Join a message's text blocks.

    Its `text` field repeats them, reasoning included. What an attachment holds is not the user's word.
    """
    if blocks := message.get("content"):
        return "\n\n".join(block["text"] for block in blocks if block.get("type") == "text" and block["text"])
    return message.get("text") or ""
