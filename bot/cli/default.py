"""`kenang`, with no command."""

from bot.cli.chat import chat
from bot.cli.launch import CliContext
from bot.cli.serve import serve
from memory import people


async def serve_or_chat(cli: CliContext) -> int:
    if not cli.settings.platforms:
        return await chat(cli, people.OWNER)
    await serve(cli)
    return 0
