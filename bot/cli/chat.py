"""`kenang chat`: ingest, answer and deliver, called one after the other for the person at the terminal."""

import asyncio
import itertools
import logging
import sys
from contextlib import suppress

from bot.app import App, open_app
from bot.cli.launch import CliContext
from bot.locales import Translator
from bot.messages import Incoming
from bot.pipeline import failed_turns, ingest
from bot.pipeline.deliver import OutboxSender
from bot.pipeline.turn import run_turns
from bot.platforms.terminal import Terminal
from bot.services import import_jobs, proactive, reminding, upgrading
from bot.services.private_talk import end_idle
from bot.store import inbox, outbox, queue
from bot.store.outbox import Recipient
from memory import KenangError, Memory, Person, people
from memory.archive import private
from memory.database.connection import TRANSIENT_ERRORS, Pool, transaction
from memory.learning import consolidation, embeddings, writeback
from memory.learning.writeback import backlog
from memory.models.embedder import EmbedderUnavailable

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_REMINDER_POLL_SECONDS = 5
_BUILT_IN_NOTICE = (
    "This is the built-in model: private, but slow and weak, above all outside English.\n"
    "`kenang setup` sets up a better one."
)


async def chat(cli: CliContext, name: str) -> int:
    person = await cli.person(name)
    terminal = Terminal()
    outlets = {terminal.name: terminal}
    async with open_app(cli.settings, cli.database, cli.clock, outlets, queue.no_wake) as app:
        if terminal.interactive:
            if not cli.settings.llm_base_url:
                print(_BUILT_IN_NOTICE, file=sys.stderr)
            print("Kenang is listening. /help lists the commands, and Ctrl-D leaves.\n", file=sys.stderr)
        await _clean_up_dead_terminals(app.pool)
        await _announce_private_mode(app.memory, person)
        await _send_reminders(app, terminal, person)
        if person.is_owner and (notice := await upgrading.take_notice(app.pool, app.settings, person)):
            print(notice, file=sys.stderr)  # not among the replies, which a script may be reading
        background_tasks = [asyncio.create_task(_consolidate_if_due(app, person))]
        if terminal.interactive:
            background_tasks.append(asyncio.create_task(_poll_reminders(app, terminal, person)))
        try:
            await _read_and_answer(app, terminal, person)
        finally:
            for task in background_tasks:
                task.cancel()  # unfinished work resumes next time
            await asyncio.wait(background_tasks)
    return 1 if terminal.saw_error and not terminal.interactive else 0


async def _read_and_answer(app: App, terminal: Terminal, person: Person) -> None:
    numbers = itertools.count()
    learning = asyncio.create_task(asyncio.sleep(0))
    try:
        async for line in terminal.lines():
            await _answer_line(app, terminal, person, line, next(numbers))
            if learning.done() and not terminal.last_was_error:
                learning = asyncio.create_task(_learn(app, person))
            if not terminal.interactive:
                await learning  # a script's next line can count on it
        if terminal.interactive and not learning.done():
            print("Taking notes on what you said. Ctrl-C leaves that for next time.", file=sys.stderr)
        await learning
        await backlog.make_due(app.pool, person.id)
        # More may have come since it began, or a server on the same database may have taken the work.
        while not terminal.last_was_error and person.id in await backlog.people_due(app.pool):
            await _learn(app, person)
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        learning.cancel()
        await asyncio.wait([learning])
        async with transaction(app.pool) as db:
            await failed_turns.abandon(db, terminal.name, terminal.address)


async def _clean_up_dead_terminals(pool: Pool) -> None:
    """Drop what is queued for terminal sessions whose process was killed."""
    async with transaction(pool) as db:
        for address in await inbox.addresses(db, Terminal.name) | await outbox.addresses(db, Terminal.name):
            if Terminal.is_gone(address):
                await failed_turns.abandon(db, Terminal.name, address)


async def _answer_line(app: App, terminal: Terminal, person: Person, text: str, number: int) -> None:
    pressed = terminal.take_press(text)
    incoming = Incoming(
        platform=terminal.name,
        id=f"{terminal.address}:{number}",
        sender=str(person.id),
        sender_name=person.name,
        address=terminal.address,
        at=app.memory.clock(),
        text="" if pressed else text,
        pressed=pressed,
    )
    async with transaction(app.pool) as db:
        if not await people.get(db, person.id):
            raise KenangError(f"{person.name} has been merged or removed: `kenang people` lists who is left.")
        # No admission: whoever can run this can read the database anyway.
        await ingest.store(db, incoming, person.id, account_id=None, now=app.memory.clock())
    await run_turns(app, person.id)
    while any(item.incoming_id == incoming.id for item in await inbox.waiting(app.pool, person.id)):
        await asyncio.sleep(_POLL_SECONDS)  # another process has the person's turn
        await run_turns(app, person.id)
    await _deliver(app.memory, terminal)
    if await import_jobs.is_waiting_at(app.pool, person.id, terminal.address):  # there may be no server
        await import_jobs.run(app.background, person.id, app.memory.default_zone)
        await _deliver(app.memory, terminal)


async def _deliver(memory: Memory, terminal: Terminal) -> None:
    async with terminal.printing:
        await OutboxSender(memory.pool, memory.clock, terminal).deliver(terminal.address)


async def _announce_private_mode(memory: Memory, person: Person) -> None:
    """If the person left /private on, say whether it still is or has timed out."""
    was_private = await private.open_talk(memory.pool, person.id)
    await end_idle(memory.pool, memory.clock())
    if was_private:
        notice = "private.still_on" if await private.open_talk(memory.pool, person.id) else "private.lapsed"
        print(Translator(person.language)(notice), file=sys.stderr)


# The functions below do a server's background work, since there may be no server.


async def _send_reminders(app: App, terminal: Terminal, person: Person) -> None:
    """Print the reminders and routines that are due, unless the person has an account to get them on."""
    if not await proactive.recipient(app.pool, person.id):
        here = Recipient(person_id=person.id, platform=terminal.name, address=terminal.address)
        if any(each.is_routine for each in await reminding.send_due_to(app.memory, person.id, here)):
            await run_turns(app, person.id)
        await _deliver(app.memory, terminal)


async def _poll_reminders(app: App, terminal: Terminal, person: Person) -> None:
    while True:
        await asyncio.sleep(_REMINDER_POLL_SECONDS)
        with suppress(*TRANSIENT_ERRORS):
            await _send_reminders(app, terminal, person)


async def _learn(app: App, person: Person) -> None:
    try:
        await embeddings.embed_batch(app.pool, app.memory.embedder)
    except EmbedderUnavailable as error:
        log.warning("%s", error)
    await backlog.make_due(app.pool, person.id)
    await writeback.catch_up(app.background, person.id, app.memory.default_zone)


async def _consolidate_if_due(app: App, person: Person) -> None:
    if person.id in await consolidation.people_due(app.pool, app.memory.clock(), app.memory.default_zone):
        with suppress(EmbedderUnavailable):  # learning reports it
            await consolidation.consolidate(app.background, person.id, app.memory.default_zone)
