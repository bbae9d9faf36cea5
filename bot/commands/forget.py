"""/forget: shows what would go, and erases it after /confirm."""

from bot.commands import confirmation, entries
from bot.commands.base import Request
from bot.services import erasing
from memory import archive, claims, lessons
from memory.lifecycle.forgetting.words import Words
from memory.recall.snippets import around
from memory.text import one_line, terms

_EVERYTHING = ("everything", "semua", "semuanya")
_SHOWN = 4
_SNIPPET_TOKENS = 40


async def preview(request: Request) -> str:
    say, person_id, phrase = request.say, request.person.id, request.argument
    if len(phrase) > erasing.LONGEST_PHRASE or not Words.of(phrase).words:
        return say("forget.usage", limit=erasing.LONGEST_PHRASE)
    db = await request.transaction()
    if phrase.lower() in _EVERYTHING:
        messages, facts = await archive.size(db, person_id), await claims.count(db, person_id)
        sections = [say("forget.everything", messages=messages, facts=facts)]
    else:
        plan = await erasing.preview(db, person_id, Words.of(phrase))
        if plan.is_empty:
            return say("forget.nothing")
        sections = [
            say("forget.preview", what=erasing.tally(say, plan)),
            *(
                entries.message(request, each, around(each.text, terms.keywords(phrase), _SNIPPET_TOKENS))
                for each in await archive.fetch(db, person_id, plan.matching[:_SHOWN])
            ),
            *(
                entries.fact(request, each)
                for each in await claims.fetch(db, person_id, plan.claims[:_SHOWN])
            ),
            *(each.rule for each in await lessons.fetch(db, person_id, plan.lessons[:_SHOWN])),
            *(
                one_line(around(text, terms.keywords(phrase), _SNIPPET_TOKENS))
                for text in plan.others[:_SHOWN]
            ),
        ]
    await confirmation.ask(request, "forget", phrase)
    return "\n\n".join([*sections, say("forget.ask", minutes=confirmation.MINUTES)])


async def erase(request: Request) -> str:
    """Erase what was previewed. The answer does not repeat the words, or the outbox would hold them."""
    db, person_id = await request.transaction(), request.person.id
    if request.argument.lower() in _EVERYTHING:
        await erasing.erase_everything(db, person_id)
        return request.say("forget.done_everything")
    plan = await erasing.erase(db, person_id, Words.of(request.argument))
    return request.say("forget.done", what=erasing.tally(request.say, plan))
