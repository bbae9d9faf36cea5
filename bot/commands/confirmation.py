"""Asking before something that cannot be undone. Each chat has at most one open question."""

from datetime import timedelta

from bot.commands.base import Request

MINUTES = 10


async def ask(request: Request, command: str, argument: str) -> None:
    """Have /confirm call the command's `confirmed` with this argument."""
    db = await request.transaction()
    await db.execute(
        """
        INSERT INTO confirmations VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (platform, address)
        DO UPDATE SET person_id = $3, action = $4, argument = $5, expires_at = $6
        """,
        request.pending.platform,
        request.pending.address,
        request.person.id,
        command,
        argument,
        request.now + timedelta(minutes=MINUTES),
    )


async def take(request: Request) -> tuple[str, str] | None:
    db = await request.transaction()
    row = await db.fetchrow(
        """
        DELETE FROM confirmations WHERE (platform, address, person_id) = ($1, $2, $3) AND expires_at > $4
        RETURNING action, argument
        """,
        request.pending.platform,
        request.pending.address,
        request.person.id,
        request.now,
    )
    return (row["action"], row["argument"]) if row else None


async def withdraw(request: Request) -> None:
    db = await request.transaction()
    await db.execute("DELETE FROM confirmations WHERE person_id = $1", request.person.id)
