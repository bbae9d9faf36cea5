"""/new, /retry and /stop: steering the conversation itself."""

import itertools
from collections.abc import Sequence
from functools import partial

from bot.commands.base import Request
from bot.store import inbox, outbox
from memory import Message, archive
from memory.archive import private, threads
from memory.database.query import together
from memory.learning.writeback import backlog
from memory.lifecycle import forgetting

_LONGEST_BURST = 20  # messages


async def new(request: Request) -> str:
    if request.item.is_private:
        return request.say("conversation.private")
    db, person_id = await request.transaction(), request.person.id
    waiting = inbox.message_ids(await inbox.waiting(db, person_id))
    for last in await archive.latest_query(person_id, 1, until=request.now, skip=waiting).run(db):
        await threads.close(db, person_id, last.thread_id, waiting)
    return request.say("conversation.new")


async def retry(request: Request) -> str | None:
    """Discard the last reply, if there was one, and queue what it answered."""
    db, person_id, item = await request.transaction(), request.person.id, request.item
    queue = await inbox.waiting(db, person_id)
    if any(each.is_message and each.id < item.id for each in queue):
        return request.say("conversation.waiting")
    if item.is_private:
        waiting = {each.private_id for each in queue}
        latest = [each for each in await private.latest(db, person_id) if each.id not in waiting]
    else:
        query = partial(
            archive.latest_query, person_id, _LONGEST_BURST, until=request.now, skip=inbox.message_ids(queue)
        )
        latest, with_aside = await together(db, query(), query(with_aside=True))
        latest = latest if latest[:1] == with_aside[:1] else with_aside  # what was stopped is aside
    replies, asked = _last_exchange(latest)
    if not asked:
        return request.say("conversation.nothing_to_retry")
    for reply in replies:
        if item.is_private:
            await private.revise(db, person_id, reply.id, None)
        else:
            await forgetting.remove_messages(db, person_id, [reply.id])
    ids = [each.id for each in reversed(asked)]
    await archive.set_aside(db, person_id, [] if item.is_private else ids, is_aside=False)
    await outbox.discard_spoken(db, person_id)
    await inbox.add_again(db, item, ids)
    return None


def _last_exchange(latest: Sequence[Message]) -> tuple[Sequence[Message], list[Message]]:
    """The last reply, unless it was stopped, and the messages before it. All are newest first."""
    replies = [each for each in latest[:1] if (each.role, each.origin) == ("assistant", "typed")]
    before = latest[len(replies) :]
    return replies, list(
        itertools.takewhile(lambda each: each.role == "user" and each.origin != "imported", before)
    )


async def stop(request: Request) -> str:
    """Answer nothing that came before. The turn has already broken off what it was writing."""
    db, person_id = await request.transaction(), request.person.id
    ahead = [
        each for each in await inbox.waiting(db, person_id) if each.id < request.item.id and not each.command
    ]
    was_speaking = await outbox.discard_spoken(db, person_id)
    if not ahead:
        return request.say("conversation.silenced" if was_speaking else "conversation.nothing_to_stop")
    await inbox.finish(db, ahead)
    await archive.set_aside(db, person_id, inbox.message_ids(ahead))  # or the next reply would answer them
    await backlog.enqueue(db, person_id, inbox.unlearned_ids(ahead))
    return request.say(
        "conversation.stopped_file" if any(each.file_kind for each in ahead) else "conversation.stopped"
    )
