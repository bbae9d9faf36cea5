"""`kenang mcp`: one person's memory, over standard input and output."""

import asyncio

from bot.cli.launch import CliContext
from bot.mcp.server import server


async def serve(cli: CliContext, name: str, is_read_only: bool) -> None:
    person = await cli.person(name)
    async with cli.memory() as memory:
        # The SDK does not stop until its read of standard input returns, so a signal must not wait for it.
        await asyncio.shield(server(memory, person.id, is_read_only=is_read_only).run_stdio_async())
