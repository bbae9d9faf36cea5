"""Who the bot is: the default character or the owner's, as each person has adjusted it."""

import logging
from functools import lru_cache
from pathlib import Path

from memory import prompts
from memory.errors import KenangError
from memory.people import Person
from memory.text import clip, storable
from memory.text.files import open_text

log = logging.getLogger(__name__)

FILE = "persona.md"
LONGEST_MANNER = 4000
_LONGEST_FILE = 100_000


def text(person: Person | None, tokens: int, character: str | None = None, *, is_brief: bool) -> str:
    """The start of the system message. The ground rules hold for any character."""
    default = prompts.text("persona_brief" if is_brief else "persona")
    ground_rules = prompts.text("ground_rules_brief" if is_brief else "ground_rules")
    own = adjustments(person, tokens) if person else []
    return "\n".join([clip(character, room(tokens)) if character else default, *own, ground_rules])


def adjustments(person: Person, tokens: int) -> list[str]:
    phrases, lines = prompts.table("context")["persona"], []
    if person.companion_name:
        lines.append(phrases["name"].format(name=prompts.quoted(person.companion_name)))
    if person.manner:
        lines.append(phrases["manner"].format(manner=prompts.quoted(clip(person.manner, room(tokens)))))
    if person.is_language_fixed and (language := phrases["languages"].get(person.language)):
        lines.append(phrases["language"].format(language=language))
    return lines


def room(tokens: int) -> int:
    """How much of a prompt's budget a character can take."""
    return tokens // 4


def owners(home: Path) -> str | None:
    """Read the owner's character from the home folder, again whenever the file changes."""
    try:
        return _read(home / FILE, (home / FILE).stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(maxsize=1)
def _read(path: Path, _changed_at: int) -> str | None:
    try:
        with open_text(path) as file:
            return storable(file.read(_LONGEST_FILE)).strip() or None
    except KenangError as error:
        log.warning("The default persona is used. %s", error)
        return None
