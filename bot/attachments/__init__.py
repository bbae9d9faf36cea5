"""Files become text before the turn that answers them. Each kind has a reader in this folder."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack

from bot.app import App
from bot.attachments import chat_export
from bot.attachments.base import Outcome
from bot.commands.base import Request
from bot.locales import Voice
from bot.pipeline import inbox, outbox
from bot.pipeline.inbox import Pending
from bot.platforms.base import File
from memory import Person, media
from memory.leases import Lease

Reader = Callable[[Request, File], Awaitable[Outcome | None]]
"""Returns None for a file that is not its sort."""

READERS: dict[str, Sequence[Reader]] = {"document": [chat_export.read]}


async def read(app: App, lease: Lease, person: Person, turn: Sequence[Pending]) -> None:
    """Each file is committed by itself. Whatever is left to answer stays in the inbox."""
    told = set()
    for item in [each for each in turn if each.file_kind]:
        async with AsyncExitStack() as stack:
            say = Voice(person.language)
            request = Request(
                app=app, person=person, pending=item, argument="", say=say, lease=lease, exit_stack=stack
            )
            outcome = await _outcome(request, await inbox.file_of(app.pool, item))
            db = await request.transaction()
            await (inbox.mark_read(db, item) if item.is_said or item.command else inbox.finish(db, [item]))
            if outcome.notice and outcome.notice not in told:  # once for an album
                told.add(outcome.notice)
                await outbox.add(db, item.sender, outcome.notice)


async def _outcome(request: Request, file: File) -> Outcome:
    kind = request.pending.file_kind or ""
    for reader in READERS.get(kind, ()):
        if outcome := await reader(request, file):
            return outcome
    problem = kind if kind in ("too_large", "lost") else "unknown"
    return Outcome(notice=request.say(f"file.{problem}", megabytes=media.LARGEST // 2**20))
