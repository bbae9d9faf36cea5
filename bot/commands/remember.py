"""/remember: a note in the person's own words."""

from bot.commands.base import Request
from bot.services import notes
from memory.archive import NewMessage
from memory.claims import edits
from memory.learning.writeback import backlog
from memory.text import one_line


async def remember(request: Request) -> str:
    text, person_id = one_line(request.argument), request.person.id
    if not text:
        return request.say("remember.usage")
    db = await request.transaction()
    if refusal := await notes.why_refused(db, person_id, text, request.say):
        return refusal
    message_id = await edits.remember(db, person_id, as_message(request, text))
    await backlog.enqueue(db, person_id, [message_id])
    return request.say("remember.done", text=text)


def as_message(request: Request, text: str) -> NewMessage:
    """The archive message for a note or a correction that the person typed in a command."""
    return NewMessage(
        at=request.local(request.now),
        role="user",
        text=text,
        origin="noted",
        platform=request.item.platform,
        account_id=request.item.account_id,
    )
