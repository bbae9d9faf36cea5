"""Getting an answer from a flag or from a question, trying it, and keeping it."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from bot.cli import console
from bot.settings import Settings, sources, variable
from memory import KenangError

OFF = "off"
_FROM_STDIN = "-"  # any user of the machine can read a command line
_AS_ASKED = {  # nobody here has met the variables, and setting one would override what is saved
    "llm_base_url": "the address",
    "llm_api_key": "the key",
    "llm_model": "the model's name",
    "telegram_token": "the token",
    "discord_token": "the token",
    "timezone": "that",
}


class NoMoreAnswers(KenangError):
    def __init__(self) -> None:
        super().__init__("Setup has stopped, and what was accepted is kept: run it again, or give it flags.")


@dataclass(frozen=True)
class Interview:
    flags: Mapping[str, str]
    is_asking: bool  # there are no flags
    attempt: dict[str, str] = field(default_factory=dict)  # the last one, so a typo costs only that answer

    def latest(self, name: str) -> str:
        return self.attempt.get(name, current(name))

    def explain(self, text: str) -> None:
        if self.is_asking:
            print(text, file=sys.stderr)

    async def answer(self, flag: str, question: str, default: str = "", *, is_secret: bool = False) -> str:
        if not self.is_asking and (given := self.flags.get(flag, "").strip()) != _FROM_STDIN:
            return given or default
        shown = f" [{'keep the last one' if is_secret else default}]" if default else ""
        hidden = " (typing is hidden)" if is_secret else ""
        if (typed := await console.read_answer(f"{question}{hidden}{shown}:", hidden=is_secret)) is None:
            raise NoMoreAnswers
        return typed or default

    async def step(self, take: Callable[["Interview"], Awaitable[None]], *flags: str) -> None:
        """Until it succeeds. With flags, once, and only if one of its own was given."""
        while self.is_asking or self.flags.keys() & flags:
            try:
                await take(self)
                return
            except NoMoreAnswers:
                raise
            except KenangError as error:
                if not self.is_asking:
                    raise KenangError(_as_asked(str(error))) from None
                print(f"That did not work. {_as_asked(str(error))}", file=sys.stderr)


def _as_asked(complaint: str) -> str:
    for name, words in _AS_ASKED.items():
        complaint = complaint.replace(variable(name), words)
    return complaint[0].upper() + complaint[1:] if complaint.startswith(("the ", "that ")) else complaint


def current(name: str) -> str:
    return sources.written().get(name, "")


def tried(changes: Mapping[str, str]) -> Settings:
    """These values and their kin, so that a fault in some other setting does not stand in the way."""
    kinds = tuple(name.partition("_")[0] for name in changes)
    return sources.parse({k: v for k, v in sources.written().items() if k.startswith(kinds)} | dict(changes))


def keep(changes: Mapping[str, str], confirmation: str) -> None:
    sources.save(changes)
    print(f"✓ {confirmation}", flush=True)
    overriding = sources.overriding()
    for name, value in changes.items():
        if overriding.get(name, value) != value:
            where = "the environment" if name in sources.in_environment() else ".env"
            print(f"! {variable(name)} is also set in {where}, which counts for more: remove it there.")
