"""Stage two: run a command or make a reply. In order for one person, and at once for different people."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta

from bot import commands
from bot.app import App
from bot.pipeline import inbox, outbox, setbacks
from bot.pipeline.inbox import Pending
from memory import Person, archive, leases, people, writeback
from memory.archive import NewMessage
from memory.database.connection import CONNECTION_LOST
from memory.leases import Lease, LeaseLost

_LEARN_AFTER = timedelta(seconds=2)  # by when the reply is out


async def take_turns(app: App, person_id: int) -> None:
    # Looks again after letting the lease go: a worker woken meanwhile found it taken, and left.
    while inbox.next_turn(await inbox.waiting(app.pool, person_id)):
        async with leases.hold(app.pool, person_id, "turn") as lease:
            if lease is None:
                return
            await _take_turn(app, lease)


async def _take_turn(app: App, lease: Lease) -> None:
    queue = await inbox.waiting(app.pool, lease.person_id)
    turn = inbox.next_turn(queue)
    person = await people.get(app.pool, lease.person_id)
    if not turn or not person:
        return
    try:
        if turn[0].command:
            await commands.run(app, lease, person, turn[0])
        else:
            await _reply(app, lease, person, turn, later=[item for item in queue if item not in turn])
    except (LeaseLost, *CONNECTION_LOST):
        raise  # no fault of the message, which stays in the inbox
    except Exception as error:
        await setbacks.handle(app, lease, person, turn, error)


async def _reply(
    app: App, lease: Lease, person: Person, turn: Sequence[Pending], later: Sequence[Pending]
) -> None:
    last = turn[-1]
    asked = await archive.fetch(app.pool, person.id, inbox.message_ids(turn))

    outlet = app.outlets.get(last.platform)
    async with outlet.typing(last.address) if outlet else nullcontext() as draft:
        prompt = await app.memory.context(
            person, asked, tokens=app.models.context_tokens, unseen=inbox.message_ids(later)
        )
        text = await app.models.chat.reply(prompt, draft=draft)

    reply = NewMessage(
        at=app.memory.clock(), role="assistant", text=text, platform=last.platform, account_id=last.account_id
    )
    async with lease.transaction() as db:
        await archive.append(db, person.id, [reply])
        await inbox.finish(db, turn)
        await outbox.add(app, db, last.sender, text, markdown=True)
        await writeback.owe(db, person.id, inbox.message_ids(turn))
        await app.wake(db, "learn", person.id, after=_LEARN_AFTER)
