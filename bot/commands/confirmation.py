"""Asking for /confirm, or for an answer in words. Each chat has at most one open question."""

from bot.commands.base import Request
from bot.services import questions
from bot.store import confirmations


async def ask(request: Request, command: str, argument: str) -> None:
    """Have /confirm call the command's `confirmed` with this argument."""
    db, chat = await request.transaction(), request.item.sender
    request.offer(*await questions.ask(db, chat, command, argument, request.now, request.say))


async def ask_for_words(request: Request, unfinished: str, *, can_cancel: bool = True) -> None:
    """Have the next message complete a command, if it looks like an answer."""
    db, chat = await request.transaction(), request.item.sender
    cancel = await questions.ask_for_words(db, chat, unfinished, request.now, request.say)
    if can_cancel:
        request.offer(cancel)


async def take(request: Request, key: str | None = None) -> tuple[str, str] | None:
    """Close this chat's open question, and return its command and argument."""
    return await confirmations.take(await request.transaction(), request.item.sender, request.now, key)


async def withdraw(request: Request) -> None:
    """Cancel the person's open questions, in every chat."""
    await confirmations.clear(await request.transaction(), request.person.id)
