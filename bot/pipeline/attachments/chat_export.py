"""A chat export that is sent as a file. It is imported only after /confirm."""

from bot.commands import imports
from bot.commands.base import Request
from bot.messages import File
from bot.pipeline.attachments.base import Outcome
from bot.services import importing
from bot.services.importing import Upload
from memory.companion.documents import reading
from memory.lifecycle import importers
from memory.text.files import Unreadable


async def read(request: Request, file: File) -> Outcome | None:
    if file.name.lower().endswith((".md", ".markdown", ".pdf")):  # notes may quote a chat
        return None
    if await reading.is_office(file.name, file.content):  # a zip, as many exports are
        return None
    item = request.item
    upload = Upload(
        platform=item.platform,
        address=item.address,
        incoming_id=item.incoming_id,
        name=file.name,
        content=file.content,
    )
    try:
        async with upload.on_disk() as path:
            if not await importers.is_export(path):
                return None
    except Unreadable as error:
        return Outcome(notice=importing.refusal(request.say, error))
    return Outcome(notice=await imports.preview(request, upload), is_kept=True)
