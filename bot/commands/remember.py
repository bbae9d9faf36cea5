"""/remember: a note in the person's own words."""

from bot.commands.base import Request
from bot.locales import Voice
from memory.archive import NewMessage, private
from memory.claims import edits
from memory.database.connection import Db
from memory.learning.writeback import backlog
from memory.text import one_line, sensitive


async def remember(request: Request) -> str:
    text, person_id = one_line(request.argument), request.person.id
    if not text:
        return request.say("remember.usage")
    db = await request.transaction()
    if refused := await refusal(db, person_id, text, request.say):
        return refused
    await backlog.owe(db, person_id, [await edits.remember(db, person_id, noted(request, text))])
    return request.say("remember.done", text=text)


async def refusal(db: Db, person_id: int, text: str, say: Voice) -> str | None:
    """Why this cannot be kept as a fact, if it cannot."""
    if len(text) > edits.LONGEST:
        return say("notice.too_long_to_note", limit=edits.LONGEST)
    if sensitive.is_secret(text):
        return say("remember.secret")
    return say("remember.private") if await private.open_talk(db, person_id) else None


def noted(request: Request, text: str) -> NewMessage:
    return NewMessage(
        at=request.local(request.now),
        role="user",
        text=text,
        origin="noted",
        platform=request.pending.platform,
        account_id=request.pending.account_id,
    )
