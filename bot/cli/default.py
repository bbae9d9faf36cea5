"""`kenang`, with no command."""

from bot.cli.chat import chat
from bot.cli.launch import Shell
from bot.cli.serve import serve
from memory import people


async def serve_or_chat(shell: Shell) -> int:
    if not shell.settings.platforms:
        return await chat(shell, people.OWNER)
    await serve(shell)
    return 0
