"""/remember: a note in the person's own words."""

from bot.commands.base import Request
from bot.services import correcting as wording
from memory.lifecycle import notes
from memory.lifecycle.correcting import Refused


async def remember(request: Request) -> str:
    if not request.argument.strip():
        return request.say("remember.usage")
    request.refuse_if_private()
    try:
        note = await notes.add(
            await request.transaction(),
            request.person.id,
            request.argument,
            request.local(request.now),
            platform=request.item.platform,
            account_id=request.item.account_id,
        )
    except Refused as refused:
        return wording.refusal(request.say, refused)
    return request.say("remember.done", text=note.quote)
