"""Asking before something that cannot be undone. Each chat has at most one open question."""

from datetime import timedelta

from bot.commands.base import Request
from bot.store import confirmations

MINUTES = 10


async def ask(request: Request, command: str, argument: str) -> None:
    """Have /confirm call the command's `confirmed` with this argument."""
    db = await request.transaction()
    expires_at = request.now + timedelta(minutes=MINUTES)
    await confirmations.put(db, request.person.id, request.item, command, argument, expires_at)


async def take(request: Request) -> tuple[str, str] | None:
    """Close this chat's open question, and return its command and argument."""
    return await confirmations.take(await request.transaction(), request.person.id, request.item, request.now)


async def withdraw(request: Request) -> None:
    """Cancel the person's open questions, in every chat."""
    await confirmations.clear(await request.transaction(), request.person.id)
