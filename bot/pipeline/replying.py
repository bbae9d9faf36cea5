"""Making one reply, and committing it with all that follows from it."""

import asyncio
import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from bot.app import App
from bot.models import Models
from bot.pipeline import (
    answering,
    backing_out,
    circumstances,
    falling_back,
    footnotes,
    routines,
    speaking,
)
from bot.pipeline.bursts import Waiting
from bot.pipeline.tools import forgetting
from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.plain_requests import set_requested_reminders
from bot.services import questions
from bot.settings.values import PLATFORMS
from bot.store import buttons, inbox, outbox, troubles
from bot.store.inbox import InboxItem
from memory import Completion, Message, archive, context, usage
from memory.archive import NewMessage, private
from memory.context import persona, traces
from memory.database.connection import TRANSIENT_ERRORS, persistently
from memory.database.leases import Lease
from memory.database.query import Query, together
from memory.learning.writeback import backlog
from memory.models.chat import ModelFailed


async def reply(app: App, lease: Lease, waiting: Waiting, turn: Sequence[InboxItem]) -> None:
    memory, person = app.memory, waiting.person
    asked, off_record = await _asked(app, waiting, turn)
    if not asked:  # it has just been erased
        return
    if turn[0].routine_id:
        await usage.check_allowance(
            app.pool, person.id, "routines", app.settings.background_tokens, memory.clock()
        )
    elif await backing_out.handle(lease, person, turn, asked, memory.clock()):
        return
    await usage.check_ceiling(app.pool, app.settings.daily_tokens, memory.clock())
    tool_context = ToolContext(
        memory=memory,
        models=app.models,
        person=person,
        asked=asked,
        is_private=off_record is not None,
        is_routine=bool(turn[0].routine_id),
        is_again=all(item.is_again for item in turn),
    )
    try:
        answer = await _answer(app, waiting, turn, tool_context, off_record)
        await set_requested_reminders(tool_context, answer.completion.text)
        commit, tries = partial(_commit, lease, waiting, turn, tool_context, answer), itertools.count()
        await persistently(app.pool, lambda: commit(is_retry=next(tries) > 0))
    except (Exception, asyncio.CancelledError):
        with suppress(*TRANSIENT_ERRORS):  # calls that came to nothing were paid for too
            for query in _costs(tool_context):
                await query.run(app.pool)
        raise


@dataclass(frozen=True)
class _Answer:
    prompt: context.Prompt
    completion: Completion
    outage: ModelFailed | None  # of the first model, if the fallback answered
    has_fallback: bool
    can_speak: bool


async def _answer(
    app: App,
    waiting: Waiting,
    turn: Sequence[InboxItem],
    tool_context: ToolContext,
    off_record: list[Message] | None,
) -> _Answer:
    last, now = turn[-1], app.memory.clock()
    situation = list(circumstances.in_words(waiting.circumstances, last, now))
    if last.routine_id:
        situation = await routines.situation(app.memory, waiting.person)
    request = context.PromptRequest(
        person=waiting.person,
        asked=tool_context.asked,
        now=now,
        zone=tool_context.zone,
        profile=app.models.chat_profile,
        tokens=app.models.chat_profile.context_tokens,
        character=persona.owners(app.settings.home),
        unseen=inbox.message_ids(_later(waiting, turn)),
        situation=situation,
        attached=circumstances.attached(waiting.circumstances),
        private=off_record,
    )
    async with app.typing(last.platform, last.address) as draft:

        async def ask(models: Models) -> tuple[context.Prompt, Completion]:
            tool_context.models = models
            return await answering.answer(tool_context, request, failures=_failures(turn), draft=draft)

        (prompt, completion), outage = await app.models.either(ask)
    can_speak = bool(app.models.speaker) and last.platform in PLATFORMS
    return _Answer(prompt, completion, outage, has_fallback=bool(app.models.fallback), can_speak=can_speak)


async def _commit(
    lease: Lease,
    waiting: Waiting,
    turn: Sequence[InboxItem],
    tool_context: ToolContext,
    answer: _Answer,
    *,
    is_retry: bool,
) -> None:
    person, last, asked, written = waiting.person, turn[-1], tool_context.asked, answer.completion
    forget = await forgetting.preview(tool_context, last.sender)
    text = tool_context.with_receipts(written.text)
    shown = "\n\n".join([text, *footnotes.under(written, tool_context)])

    async with lease.transaction(release=not _later(waiting, turn)) as db:
        if is_retry and not await inbox.finish_query(turn).run(db):  # the last try went through after all
            return
        now = max(tool_context.memory.clock(), *(each.at for each in asked))  # the clock may have gone back
        said = NewMessage(
            at=now,
            role="assistant",
            origin="scheduled" if last.routine_id else "typed",
            text=text,
            platform=last.platform,
            account_id=last.account_id,
            is_aside=bool(forget) and forgetting.is_bare(tool_context),
        )
        writes: list[Query[object]] = [
            outbox.add_query(last.sender, shown, markdown=True),
            *_costs(tool_context),
            inbox.finish_query(turn),
        ]
        if tool_context.is_private:
            await private.add(db, person.id, asked[-1].thread_id, said)
        else:
            trace = traces.joined(tool_context.shown, answer.prompt.trace)  # /why has room for the first few
            writes += [
                *traces.record_queries(person.id, await archive.add(db, person.id, said), trace),
                backlog.enqueue_query(person.id, inbox.unlearned_ids(turn)),
            ]
        await tool_context.commit(db)
        if answer.has_fallback:
            await falling_back.note(db, person, last.sender, answer.outage, written.model, now)
        outbox_key, *_ = await together(db, *writes)
        if tool_context.unclear:
            choices = await questions.ask_when(
                db, last.sender, "/remind", *tool_context.unclear, now, tool_context.say
            )
            await buttons.add(db, person.id, str(outbox_key), choices)
        if answer.can_speak and speaking.is_wanted(person, asked):
            await outbox.add_query(last.sender, text, is_spoken=True).run(db)
        if forget:
            await forgetting.ask(db, tool_context, last, *forget)
        if _failures(turn):
            await troubles.clear(db, *troubles.OUTAGES)


def _costs(tool_context: ToolContext) -> list[Query[None]]:
    now = tool_context.memory.clock()
    purpose: usage.Purpose = "routines" if tool_context.is_routine else "replies"
    return [usage.record_query(tool_context.person.id, purpose, each, now) for each in tool_context.spent]


def _failures(turn: Sequence[InboxItem]) -> int:
    return max(item.failures for item in turn)


def _later(waiting: Waiting, turn: Sequence[InboxItem]) -> list[InboxItem]:
    return [item for item in waiting.items if item not in turn]


async def _asked(
    app: App, waiting: Waiting, turn: Sequence[InboxItem]
) -> tuple[list[Message], list[Message] | None]:
    """The messages to answer and, if they are off the record, that talk so far."""
    if turn[0].routine_id:
        return await routines.asked(app.pool, turn[0], app.memory.clock()), None
    if not (asking := [item.private_id for item in turn if item.private_id]):
        ids = inbox.message_ids(turn)
        return [message for message in waiting.messages if message.id in ids], None
    talk = await private.talk_around(app.pool, waiting.person.id, asking[-1])
    unanswered = {*asking, *(item.private_id for item in _later(waiting, turn))}
    return [each for each in talk if each.id in asking], [each for each in talk if each.id not in unanswered]
