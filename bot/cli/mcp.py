"""`kenang mcp`: one person's memory, over standard input and output."""

from bot.cli.launch import CliContext
from bot.mcp.server import server


async def serve(cli: CliContext, name: str, is_read_only: bool) -> None:
    person = await cli.person(name)
    async with cli.memory() as memory:
        await server(memory, person.id, is_read_only=is_read_only).run_stdio_async()
