"""/search: past messages, from every platform."""

from bot.commands import entries
from bot.commands.base import Answer, Request
from memory.archive import media
from memory.text import off_loop, one_line, periods, terms

_RESULTS = 6
_SNIPPET_TOKENS = 90


async def search(request: Request) -> str | Answer:
    if not request.argument:
        return request.say("search.usage")
    hits = await request.memory.recall(request.person, request.argument, limit=_RESULTS)
    if not (hits := [hit for hit in hits if hit.is_relevant]):
        return request.say("search.nothing")
    texts = [hit.message.text for hit in hits]
    shares = await off_loop(lambda: [terms.share_present(request.argument, each) for each in texts], texts)
    hits = [hit for _, hit in sorted(zip(shares, hits, strict=True), key=lambda pair: pair[0] < 1)]
    found = await off_loop(
        lambda: [entries.message(request, hit.message, hit.excerpt(_SNIPPET_TOKENS)) for hit in hits], texts
    )
    is_of_a_time = periods.find(one_line(request.argument, 500).lower(), request.local(request.now))
    notice = [] if any(shares) or is_of_a_time else [request.say("search.only_close")]
    pictures = await media.pictures(request.pool, request.person.id, [hits[0].message])
    return Answer("\n\n".join([*notice, *found]), pictures[0] if pictures else None)
