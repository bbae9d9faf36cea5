"""What chat and the memory page say of a change to a fact."""

from typing import get_args

from bot.locales import Translator, catalogues
from memory.claims.timeline import ClaimType
from memory.lifecycle.correcting import Changed, Refused
from memory.text import terms


def refusal(say: Translator, refused: Refused) -> str:
    return say(f"memory.refused.{refused.reason}", **refused.details)


def kind_named(words: str) -> ClaimType | None:
    """By its own name, or by its heading in any language."""
    for kind in get_args(ClaimType):
        if terms.fold(words) in {
            kind,
            *(terms.fold(each[f"memory.types.{kind}"]) for each in catalogues().values()),
        }:
            found: ClaimType = kind
            return found
    return None


def attribute_named(words: str) -> str:
    """The attribute that we show by these words, in any language; or else the words."""
    shown = (
        key.removeprefix("attributes.")
        for each in catalogues().values()
        for key, label in each.items()
        if key.startswith("attributes.") and label == words.lower()
    )
    return next(shown, words)


def subject_named(words: str) -> str:
    """The subject that some words name. "Me", in any language, is the user."""
    mine = {word for each in catalogues().values() for word in each["memory.me"].split()}
    return "user" if words.lower() in mine else words


def consequences(say: Translator, changed: Changed) -> list[str]:
    number = changed.named and changed.named.id
    lines = [
        say("memory.namesake", name=each.label, other=each.id, number=number) for each in changed.namesakes
    ]
    lines += [say("memory.newcomer", name=each.name) for each in changed.newcomers]
    return lines + [say("memory.lesson_dropped", rule=each.rule) for each in changed.lessons]
