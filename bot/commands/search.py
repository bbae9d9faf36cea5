"""/search: past messages, from every platform."""

from bot.commands import entries
from bot.commands.base import Request

_RESULTS = 6
_SNIPPET_TOKENS = 90


async def search(request: Request) -> str:
    if not request.argument:
        return request.say("search.usage")
    hits = await request.app.memory.recall(request.person, request.argument, limit=_RESULTS)
    found = [
        entries.message(request, hit.message, hit.excerpt(_SNIPPET_TOKENS)) for hit in hits if hit.relevant
    ]
    return "\n\n".join(found) or request.say("search.nothing")
