"""/threads: recent conversations, on every platform."""

from bot.commands.base import Request
from memory import threads
from memory.text import one_line

_THREADS = 10
_OPENING_CHARACTERS = 100


async def show(request: Request) -> str:
    say = request.say
    entries = [
        f"{say.stamp(request.local(thread.started_at), *thread.platforms)}"
        f" · {say('threads.size', count=thread.messages)}\n{one_line(thread.opening, _OPENING_CHARACTERS)}"
        for thread in await threads.latest(request.app.pool, request.person.id, _THREADS)
    ]
    return "\n\n".join([say("threads.heading"), *entries]) if entries else say("threads.nothing")
