"""/forget: shows what would go, and erases it after /confirm."""

from bot.commands import confirmation, entries
from bot.commands.base import Request
from memory import archive, claims, forgetting, lessons, terms
from memory.forgetting.words import Words
from memory.recall.snippets import around
from memory.text import one_line

# The bot's own tables that can hold someone's words, and the column that does.
SCRUBBED = {"inbox": "command", "outbox": "text", "confirmations": "argument", "uploads": "name"}
WORDLESS = ("accounts", "link_codes")

_EVERYTHING = ("everything", "semua", "semuanya")
_LONGEST = 200  # characters
_SHOWN = 4
_SNIPPET_TOKENS = 40


async def preview(request: Request) -> str:
    say, person_id, phrase = request.say, request.person.id, request.argument
    if len(phrase) > _LONGEST or not Words.of(phrase).words:
        return say("forget.usage", limit=_LONGEST)
    db = await request.transaction()
    if phrase.lower() in _EVERYTHING:
        size = await archive.size(db, person_id), await claims.count(db, person_id)
        sections = [say("forget.everything", messages=size[0], facts=size[1])]
    else:
        doomed = await forgetting.find(db, person_id, Words.of(phrase))
        if not (doomed.messages or doomed.private or doomed.statements or doomed.lessons or doomed.others):
            return say("forget.nothing")
        sections = [
            say("forget.preview", what=_tally(request, doomed)),
            *(
                entries.message(request, each, around(each.text, terms.keywords(phrase), _SNIPPET_TOKENS))
                for each in await archive.fetch(db, person_id, doomed.matching[:_SHOWN])
            ),
            *(
                entries.fact(request, each)
                for each in await claims.fetch(db, person_id, doomed.claims[:_SHOWN])
            ),
            *(each.rule for each in await lessons.fetch(db, person_id, doomed.lessons[:_SHOWN])),
            *(
                one_line(around(text, terms.keywords(phrase), _SNIPPET_TOKENS))
                for text in doomed.others[:_SHOWN]
            ),
        ]
    await confirmation.ask(request, "forget", phrase)
    return "\n\n".join([*sections, say("forget.ask", minutes=confirmation.MINUTES)])


async def erase(request: Request) -> str:
    """Its answer does not repeat the words, or the outbox would hold them."""
    db, person_id = await request.transaction(), request.person.id
    if request.argument.lower() in _EVERYTHING:
        await forgetting.forget_everything(db, person_id)
        for table in SCRUBBED:
            await db.execute(f"DELETE FROM {table} WHERE person_id = $1", person_id)
        return request.say("forget.done_everything")
    words = Words.of(request.argument)
    doomed = await forgetting.forget(db, person_id, words)
    for table, column in SCRUBBED.items():
        await forgetting.scrub(db, person_id, words, table, column, f"DELETE FROM {table}")
    # A file that is on its way in or out may have the words too.
    await db.execute("DELETE FROM uploads WHERE person_id = $1", person_id)
    await db.execute("DELETE FROM outbox WHERE person_id = $1 AND file IS NOT NULL", person_id)
    await forgetting.scrub(db, person_id, words, "inbox", "file_name", "DELETE FROM inbox")
    return request.say("forget.done", what=_tally(request, doomed))


def _tally(request: Request, doomed: forgetting.Doomed) -> str:
    counted = request.say(
        "forget.tally",
        messages=len(doomed.messages) + doomed.private,
        facts=len(doomed.claims),
        lessons=len(doomed.lessons),
    )
    return counted + (request.say("forget.others", count=len(doomed.others)) if doomed.others else "")
