"""/persona: what the person calls the bot, and who it is to them."""

from bot.commands.base import Request
from memory import people
from memory.context import persona
from memory.text import count_tokens, one_line

_SHOW = ("", "help", "character", "karakter")
_SHOWN = 300  # characters of a character, when it is not asked for


async def show_or_set(request: Request) -> str:
    say, name, manner = request.say, request.person.companion_name, request.person.manner
    verb, rest = [*request.argument.split(maxsplit=1), "", ""][:2]
    match verb.lower().removesuffix(":"):
        case word if not rest and (
            word in _SHOW or (word in ("manner", "gaya") and _would_lose_much(request))
        ):
            return f"{_describe(request, name, manner)}\n\n{say('persona.usage')}"
        case "reset" | "default" if not rest:
            name = manner = None
        case "name" | "nama":
            name = one_line(rest) or None
        case "manner" | "gaya" | "character" | "karakter":
            manner = rest or None
        case _ if _could_be_a_name(request.argument) or _would_lose_much(request):
            return _ask_which(request, one_line(request.argument))
        case _:
            manner = request.argument
    request.refuse_if_private()
    for text, limit in ((name, people.LONGEST_COMPANION_NAME), (manner, persona.LONGEST_MANNER)):
        if len(text or "") > limit:
            return say("persona.too_long", limit=limit)
    await people.set_persona(await request.transaction(), request.person.id, name=name, manner=manner)
    lines = [_describe(request, name, manner and one_line(manner, _SHOWN)), say("persona.same_memory")]
    if manner and (room := persona.room(request.models.chat_profile.context_tokens)) < count_tokens(manner):
        lines.append(say("persona.cut", room=len(manner) * room // count_tokens(manner)))
    return " ".join(lines)


def _could_be_a_name(words: str) -> bool:
    return len(words) <= people.LONGEST_COMPANION_NAME and (len(words.split()) <= 2 or words.istitle())


def _would_lose_much(request: Request) -> bool:
    """A few words that we may have misunderstood do not take the place of a whole character."""
    return len(request.argument) <= _SHOWN < len(request.person.manner or "")


def _ask_which(request: Request, words: str) -> str:
    request.refuse_if_private()
    request.offer(
        *(request.choice(part, f"/persona {part} {words}", is_final=True) for part in ("name", "manner"))
    )
    return request.say("persona.which", words=words)


def _describe(request: Request, name: str | None, manner: str | None) -> str:
    say = request.say
    manner = (manner or say("persona.usual")).removesuffix(".")
    return say("persona.now", name=name or say("speaker.assistant"), manner=manner)
