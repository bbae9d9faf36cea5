"""Stage two: run a command or make a reply. In order for one person, and at once for different people."""

from collections.abc import Sequence
from functools import partial

from bot import commands
from bot.app import App
from bot.commands.base import Request
from bot.pipeline import answering, attachments, failed_turns, footnotes, tools
from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.reminders import set_requested_reminders
from bot.store import inbox, outbox, troubles
from bot.store.inbox import InboxItem
from memory import Message, Person, archive, context, people, usage
from memory.archive import NewMessage, private
from memory.context import persona, traces
from memory.database import leases
from memory.database.connection import TRANSIENT_ERRORS
from memory.database.leases import Lease, LeaseLost
from memory.learning.writeback import backlog
from memory.models.chat import ModelRefused


async def run_turns(app: App, person_id: int) -> None:
    while not app.is_stopping.is_set():
        async with leases.hold(app.pool, person_id, "turn") as lease:
            if lease is None:
                return
            queue = await inbox.after_burst(app.pool, person_id, app.settings.burst_seconds)
            if (turn := inbox.next_turn(queue)) and (person := await people.get(app.pool, person_id)):
                await _run_turn(app, lease, person, turn, queue)
        # Only after letting the lease go: a worker woken meanwhile found it taken, and left.
        if not inbox.next_turn(await inbox.waiting(app.pool, person_id)):
            return


async def _run_turn(
    app: App, lease: Lease, person: Person, turn: Sequence[InboxItem], queue: Sequence[InboxItem]
) -> None:
    request_for = partial(_request, app, lease, person)
    try:
        if any(item.file_kind for item in turn):
            await attachments.read(turn, request_for, app.typing)
        elif turn[0].command:
            async with request_for(turn[0]) as request:
                await commands.run(request)
        else:
            await _reply(app, lease, person, turn, later=[item for item in queue if item not in turn])
    except (LeaseLost, *TRANSIENT_ERRORS):
        raise  # no fault of the message, which stays in the inbox
    except Exception as error:
        if isinstance(error, ModelRefused) and len(turn) > 1:  # one message must not cost the others theirs
            await _run_turn(app, lease, person, turn[:1], queue)
        else:
            await failed_turns.handle(lease, person, turn, error, app.memory.clock())


def _request(app: App, lease: Lease, person: Person, item: InboxItem) -> Request:
    return Request(
        memory=app.memory,
        settings=app.settings,
        models=app.models,
        wake=app.wake,
        lease=lease,
        person=person,
        item=item,
    )


async def _reply(
    app: App, lease: Lease, person: Person, turn: Sequence[InboxItem], later: Sequence[InboxItem]
) -> None:
    memory, last, failures = app.memory, turn[-1], max(item.failures for item in turn)
    asked, off_record = await _asked(app, person, turn, later)
    tool_context = ToolContext(
        memory=memory, models=app.models, person=person, asked=asked, is_private=off_record is not None
    )
    request = context.PromptRequest(
        person=person,
        asked=asked,
        now=memory.clock(),
        zone=tool_context.zone,
        profile=app.models.chat_profile,
        tokens=app.models.chat_profile.context_tokens,
        character=persona.owners(app.settings.home),
        unseen=inbox.message_ids(later),
        private=off_record,
    )
    async with app.typing(last.platform, last.address) as draft:
        prompt, answer = await answering.answer(
            tools.with_tools(tool_context, failures), memory, request, failures=failures, draft=draft
        )
    await set_requested_reminders(tool_context, answer.text)
    text = tool_context.with_receipts(answer.text)
    reply = NewMessage(
        at=memory.clock(), role="assistant", text=text, platform=last.platform, account_id=last.account_id
    )

    async with lease.transaction() as db:
        if off_record is None:
            [reply_id] = await archive.append(db, person.id, [reply])
            await traces.record(db, person.id, reply_id, prompt.trace.with_found(tool_context.found))
            await backlog.enqueue(db, person.id, inbox.message_ids(turn))
        else:
            await private.add(db, asked[-1].thread_id, reply)
        await tool_context.commit(db)
        await usage.record(db, person.id, "replies", answer, reply.at)
        await inbox.finish(db, turn)
        await outbox.add(
            db, last.sender, "\n\n".join([text, *footnotes.under(answer, tool_context)]), markdown=True
        )
        if failures:
            await troubles.clear(db, "credit", "model")


async def _asked(
    app: App, person: Person, turn: Sequence[InboxItem], later: Sequence[InboxItem]
) -> tuple[list[Message], list[Message] | None]:
    """The messages to answer and, if they are off the record, that talk so far."""
    if not (asking := [item.private_id for item in turn if item.private_id]):
        return await archive.fetch(app.pool, person.id, inbox.message_ids(turn)), None
    talk = await private.talk_around(app.pool, person.id, asking[-1])
    unanswered = {*asking, *(item.private_id for item in later)}
    return [each for each in talk if each.id in asking], [each for each in talk if each.id not in unanswered]
