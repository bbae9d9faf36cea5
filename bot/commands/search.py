"""/search: past messages, from every platform."""

from bot.commands.base import Request
from memory import Hit
from memory.text import one_line

_RESULTS = 6
_SNIPPET_TOKENS = 90


async def search(request: Request) -> str:
    if not request.argument:
        return request.say("search.usage")
    hits = await request.app.memory.recall(request.person, request.argument, limit=_RESULTS)
    found = [_entry(request, hit) for hit in hits if hit.relevant]
    return "\n\n".join(found) or request.say("search.nothing")


def _entry(request: Request, hit: Hit) -> str:
    say, message = request.say, hit.message
    speaker = message.speaker if message.origin == "imported" else None
    speaker = speaker or say("you" if message.role == "user" else "kenang")
    snippet = one_line(hit.excerpt(_SNIPPET_TOKENS))
    return f"{say.stamp(request.local(message.at), message.platform)}\n{speaker}: {snippet}"
