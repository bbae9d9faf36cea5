"""/threads: recent conversations, on every platform."""

from bot.commands.base import Request
from memory.archive import threads
from memory.archive.threads import Thread
from memory.text import one_line

_THREADS = 10
_OPENING_CHARACTERS = 100


async def show(request: Request) -> str:
    latest = await threads.latest(request.pool, request.person.id, _THREADS)
    if not latest:
        return request.say("threads.nothing")
    return "\n\n".join([request.say("threads.heading"), *(_entry(request, thread) for thread in latest)])


def _entry(request: Request, thread: Thread) -> str:
    size = request.say("threads.size", count=thread.messages)
    about = thread.summary or one_line(thread.opening, _OPENING_CHARACTERS)
    about = f"{thread.title}: {about}" if thread.title else about
    return f"{request.stamp(thread.started_at, *thread.platforms)} · {size}\n{about}"
