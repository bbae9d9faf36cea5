"""Getting an answer from a flag or from a question, trying it, and keeping it."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from bot.cli import console
from bot.settings import Settings, sources, variable
from memory import KenangError

OFF = "off"
_FROM_STDIN = "-"  # any user of the machine can read a command line
_PLAIN_NAMES = {  # nobody here has met the variables, and setting one would override what is saved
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
    is_interactive: bool  # there are no flags
    attempt: dict[str, str] = field(default_factory=dict)  # the last one, so a typo costs only that answer

    def latest(self, name: str) -> str:
        return self.attempt.get(name, current(name))

    def explain(self, text: str) -> None:
        if self.is_interactive:
            print(text, file=sys.stderr)

    async def answer(self, flag: str, question: str, default: str = "", *, is_secret: bool = False) -> str:
        if not self.is_interactive and (given := self.flags.get(flag, "").strip()) != _FROM_STDIN:
            return given or default
        shown = f" [{'keep the last one' if is_secret else default}]" if default else ""
        hidden = " (typing is hidden)" if is_secret else ""
        if (typed := await console.read_answer(f"{question}{hidden}{shown}:", hidden=is_secret)) is None:
            raise NoMoreAnswers
        return typed or default

    async def step(self, run: Callable[["Interview"], Awaitable[None]], *flags: str) -> None:
        """Run a step until it succeeds. With flags, run it once, and only if one of its own was given."""
        while self.is_interactive or self.flags.keys() & flags:
            try:
                await run(self)
                return
            except NoMoreAnswers:
                raise
            except KenangError as error:
                if not self.is_interactive:
                    raise KenangError(_without_variables(str(error))) from None
                print(f"That did not work. {_without_variables(str(error))}", file=sys.stderr)


def _without_variables(message: str) -> str:
    """Reword an error in the terms of the questions."""
    for name, words in _PLAIN_NAMES.items():
        message = message.replace(variable(name), words)
    return message[0].upper() + message[1:] if message.startswith(("the ", "that ")) else message


def current(name: str) -> str:
    return sources.written().get(name, "")


def validate(changes: Mapping[str, str]) -> Settings:
    """Parse these values with the saved ones of the same prefix, so no unrelated fault gets in the way."""
    prefixes = tuple(name.partition("_")[0] for name in changes)
    return sources.parse(
        {k: v for k, v in sources.written().items() if k.startswith(prefixes)} | dict(changes)
    )


def save(changes: Mapping[str, str], confirmation: str) -> None:
    sources.save(changes)
    print(f"✓ {confirmation}", flush=True)
    overriding = sources.overriding()
    for name, value in changes.items():
        if overriding.get(name, value) != value:
            where = "the environment" if name in sources.in_environment() else ".env"
            print(f"! {variable(name)} is also set in {where}, which counts for more: remove it there.")
