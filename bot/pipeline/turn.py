"""Stage two: run a command or make a reply. In order for one person, and at once for different people."""

from collections.abc import Sequence
from contextlib import nullcontext

from bot import commands
from bot.app import App
from bot.pipeline import inbox, outbox, setbacks
from bot.pipeline.inbox import Pending
from memory import Message, Person, archive, context, leases, people, private, traces, usage
from memory.archive import NewMessage
from memory.database.connection import CONNECTION_LOST
from memory.leases import Lease, LeaseLost
from memory.writeback import backlog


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
    asked, off_record = await _asked(app, person, turn, later)

    outlet = app.outlets.get(last.platform)
    async with outlet.typing(last.address) if outlet else nullcontext() as draft:
        prompt = await context.build(
            app.pool,
            app.memory.embedder,
            person.id,
            asked,
            now=app.memory.clock(),
            zone=person.zone(app.memory.default_zone),
            tokens=app.models.context_tokens,
            unseen=inbox.message_ids(later),
            private=off_record,
        )
        answer = await app.models.chat.reply(prompt.turns, draft=draft)

    now = app.memory.clock()
    reply = NewMessage(
        at=now, role="assistant", text=answer.text, platform=last.platform, account_id=last.account_id
    )
    async with lease.transaction() as db:
        if last.private_id:
            await private.add(db, asked[-1].thread_id, reply)
        else:
            [reply_id] = await archive.append(db, person.id, [reply])
            await traces.record(db, person.id, reply_id, prompt.trace)
            await backlog.owe(db, person.id, inbox.message_ids(turn))
        await usage.record(db, person.id, "replies", answer, now)
        await inbox.finish(db, turn)
        await outbox.add(app, db, last.sender, answer.text, markdown=True)


async def _asked(
    app: App, person: Person, turn: Sequence[Pending], later: Sequence[Pending]
) -> tuple[list[Message], list[Message] | None]:
    """The messages to answer and, if they are off the record, that talk so far."""
    if not turn[-1].private_id:
        return await archive.fetch(app.pool, person.id, inbox.message_ids(turn)), None
    talk = await private.talk_around(app.pool, person.id, turn[-1].private_id)
    asking, waiting = ({item.private_id for item in items} for items in (turn, later))
    return [each for each in talk if each.id in asking], [
        each for each in talk if each.id not in asking | waiting
    ]
