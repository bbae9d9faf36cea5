"""/search: past messages, from every platform."""

from bot.commands import entries
from bot.commands.base import Answer, Request
from memory.archive import media
from memory.text import off_loop, terms

_RESULTS = 6
_SNIPPET_TOKENS = 90


async def search(request: Request) -> str | Answer:
    if not request.argument:
        return request.say("search.usage")
    hits = await request.memory.recall(request.person, request.argument, limit=_RESULTS)
    if not (hits := [hit for hit in hits if hit.is_relevant]):
        return request.say("search.nothing")
    found = await off_loop(
        lambda: [entries.message(request, hit.message, hit.excerpt(_SNIPPET_TOKENS)) for hit in hits],
        (hit.message.text for hit in hits),
    )
    has_words = await off_loop(
        lambda: any(terms.share_present(request.argument, hit.message.text) for hit in hits),
        (hit.message.text for hit in hits),
    )
    found[:0] = [] if has_words else [request.say("search.only_close")]
    pictures = await media.pictures(request.pool, request.person.id, [hits[0].message])
    return Answer("\n\n".join(found), pictures[0] if pictures else None)
