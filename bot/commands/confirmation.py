"""Asking before something that cannot be undone. Each chat has at most one open question."""

from bot.commands.base import Request
from bot.store import confirmations


async def ask(request: Request, command: str, argument: str) -> None:
    """Have /confirm call the command's `confirmed` with this argument."""
    await confirmations.put(await request.transaction(), request.item, command, argument, request.now)


async def take(request: Request) -> tuple[str, str] | None:
    """Close this chat's open question, and return its command and argument."""
    return await confirmations.take(await request.transaction(), request.item, request.now)


async def withdraw(request: Request) -> None:
    """Cancel the person's open questions, in every chat."""
    await confirmations.clear(await request.transaction(), request.person.id)
