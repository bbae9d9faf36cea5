"""A text, Markdown, PDF, CSV, Word, Excel or PowerPoint file becomes a document of the active project."""

from bot.commands.base import Request
from bot.messages import File
from bot.pipeline.attachments.base import Outcome
from bot.store import inbox
from memory.companion import documents, projects
from memory.companion.documents import reading


async def read(request: Request, file: File) -> Outcome | None:
    say, person_id = request.say, request.person.id
    try:
        pages = await reading.pages(file.name, file.content)
    except reading.BadDocument as error:
        return Outcome(notice=say(f"document.{error.cause}", limit=reading.LONGEST))
    if pages is None:
        return None
    if request.item.is_private:
        return Outcome(notice=say("remember.private"))
    db = await request.transaction()
    project = await projects.active(db, person_id)
    project_id = project.id if project else None
    is_replacing = any(
        each.project_id == project_id and each.name == file.name
        for each in await documents.listed(db, person_id)
    )
    document_id = await documents.add(db, person_id, project_id, file.name, pages, request.now)
    if document_id is None:
        return Outcome(notice=say("document.no_room", limit=documents.MOST_CHARACTERS))
    await inbox.note_document(db, request.item, document_id)
    added = say(
        "document.added" if project else "document.added_loose",
        name=file.name,
        project=project and project.name,
    )
    return Outcome(notice=f"{added} {say('document.replaced')}" if is_replacing else added, is_kept=True)
