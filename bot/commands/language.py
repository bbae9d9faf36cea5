"""/language: one language, whatever the person writes in."""

from bot import locales
from bot.commands.base import Request
from bot.locales import Translator
from bot.store.buttons import Choice
from memory import people

_AUTOMATIC = ("auto", "automatic", "otomatis", "reset")


async def show_or_set(request: Request) -> str:
    person, wanted = request.person, " ".join(request.argument.lower().split())
    if wanted in _AUTOMATIC:
        await people.fix_language(await request.transaction(), person.id, None)
        return request.say("languages.automatic")
    if code := _named(wanted):
        await people.fix_language(await request.transaction(), person.id, code)
        return Translator(code)("languages.fixed")
    request.offer(*choices("/language"), request.choice("automatic", "/language auto"))
    state = "unknown" if wanted else "fixed" if person.is_language_fixed else "automatic"
    return f"{request.say(f'languages.{state}')} {request.say('languages.usage')}"


def choices(command: str, *, is_final: bool = False) -> list[Choice]:
    return [
        Choice(Translator(code)("web.language_name"), f"{command} {code}", is_final)
        for code in sorted(locales.catalogues())
    ]


def _named(words: str) -> str | None:
    codes = (code for code in locales.catalogues() if words in Translator(code)("languages.names").split("|"))
    return next(codes, None)
