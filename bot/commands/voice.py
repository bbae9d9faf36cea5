"""/voice: when replies are spoken."""

from typing import get_args

from bot.commands.base import Request
from memory import people
from memory.people import Voice

_NAMES: dict[str, Voice] = {
    **{each: each for each in get_args(Voice)},
    "nyala": "on",
    "mati": "off",
    "selalu": "always",
}


async def show_or_set(request: Request) -> str:
    say, wanted = request.say, request.argument.lower()
    chosen = _NAMES.get(wanted)
    if chosen:
        await people.set_voice(await request.transaction(), request.person.id, chosen)
    else:
        request.offer(*(request.choice(f"voice_{each}", f"/voice {each}") for each in get_args(Voice)))
    lines = [
        *([say("notice.not_understood")] if wanted and not chosen else []),
        say(f"speech.{chosen or request.person.voice}"),
        *([] if chosen else [say("speech.usage")]),
        *([] if request.models.speaker else [say("speech.unavailable")]),
    ]
    return " ".join(lines)
