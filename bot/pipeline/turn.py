"""Stage two: run a command or make a reply. In order for one person, and at once for different people."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from bot import commands
from bot.app import App
from bot.commands.base import Request
from bot.pipeline import (
    attachments,
    bursts,
    failed_turns,
    replying,
)
from bot.pipeline.bursts import Waiting
from bot.store import inbox
from bot.store.inbox import InboxItem
from memory import Person
from memory.database import leases
from memory.database.connection import TRANSIENT_ERRORS
from memory.database.leases import Lease, LeaseLost
from memory.models.chat import ModelRefused

_LOOK_SECONDS = 1.0


async def run_turns(app: App, person_id: int) -> None:
    """Answer all that a person has waiting, unless another worker is doing so."""
    while not app.is_stopping.is_set():
        async with leases.hold(app.pool, person_id, "turn") as lease:
            if lease is None:
                return
            waiting = await bursts.wait_for_pause(app.pool, person_id, app.settings.burst_seconds)
            if not waiting or not (turn := bursts.next_turn(waiting.items)):
                return
            await (_run_turn if turn[0].command else _run_beside_commands)(app, lease, waiting, turn)
        # A released lease means that the inbox was emptied. Anything newer wakes this worker again or, if
        # this is a terminal, which gets no notifications, is found by a server's sweep.
        if lease.is_released or not bursts.next_turn(await inbox.waiting(app.pool, person_id)):
            return


async def _run_beside_commands(app: App, lease: Lease, waiting: Waiting, turn: Sequence[InboxItem]) -> None:
    """While a turn is slow, run the person's commands that may pass it, and break it off at a /stop."""
    answering = asyncio.create_task(_run_turn(app, lease, waiting, turn))
    try:
        pause = _LOOK_SECONDS
        while (await asyncio.wait([answering], timeout=pause))[1]:
            pause = _LOOK_SECONDS
            with suppress(LeaseLost, *TRANSIENT_ERRORS):
                later = await bursts.wait_for_pause(app.pool, lease.person_id, 0)
                if later and bursts.stop_in(later.items):
                    break
                if later and (passing := bursts.passing(later.items)):
                    await _run_turn(app, lease, later, passing)
                    pause = 0
    finally:
        if answering.cancel():
            await asyncio.wait([answering])
    if not answering.cancelled():
        answering.result()


async def _run_turn(app: App, lease: Lease, waiting: Waiting, turn: Sequence[InboxItem]) -> None:
    request_for = partial(_request, app, lease, waiting.person)
    try:
        if any(item.file_kind for item in turn):
            await attachments.read(turn, request_for, app.typing)
        elif turn[0].command:
            async with request_for(turn[0]) as request:
                await commands.run(request)
        else:
            await replying.reply(app, lease, waiting, turn)
    except (LeaseLost, *TRANSIENT_ERRORS):
        raise  # no fault of the message, which stays in the inbox
    except Exception as error:
        if isinstance(error, ModelRefused) and len(turn) > 1:  # one message must not cost the others theirs
            await _run_turn(app, lease, waiting, turn[:1])
        else:
            await failed_turns.handle(lease, waiting.person, turn, error, app.memory.clock())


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
