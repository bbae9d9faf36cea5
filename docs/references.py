"""Writes the parts of the manual that come from the code: `python -m docs.references`."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer

import memory
from bot.cli.main import app
from bot.commands import COMMANDS
from bot.locales import Translator
from bot.settings import About, Settings, variable
from bot.web.site import PAGES

FOLDER = Path(__file__).parent
_GENERATED = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _settings() -> str:
    rows = []
    for name, field in Settings.model_fields.items():
        [about] = [each for each in field.metadata if isinstance(each, About)]
        default = about.default or ("none" if field.default is None else f"`{field.default}`")
        rows.append((f"`{variable(name)}`", about.meaning, default))
    return _table(("Variable", "Meaning", "Default"), rows)


def _shell_commands(group: Any, prefix: str) -> Iterator[tuple[str, str]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _shell_commands(command, f"{prefix} {name}")
            continue
        arguments = [
            each.name.upper() if each.required else f"[{each.name.upper()}]"
            for each in command.params
            if each.param_type_name == "argument"
        ]
        options = [_option(each) for each in command.params if each.param_type_name == "option"]
        yield (
            f"`{' '.join([prefix, name, *arguments])}`",
            "<br>".join([" ".join(command.help.split()), *options]),
        )


def _option(option: Any) -> str:
    names = ", ".join(filter(None, [*option.opts, *option.secondary_opts]))
    kind = option.type_descriptor.annotation
    choices = ", ".join(get_args(kind)) if get_origin(kind) is Literal else ""
    value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
    default = f" Default: {option.default}." if option.default and not option.is_flag else ""
    return (
        f"`{names}{value}` {' '.join(option.help.split())}{f' One of {choices}.' if choices else ''}{default}"
    )


def _chat_commands() -> Iterator[tuple[str, str]]:
    for name, command in COMMANDS.items():
        yield (
            f"`/{name}{f' [{command.argument}]' if command.argument else ''}`",
            Translator("en")(f"menu.{name}"),
        )


def _methods() -> Iterator[tuple[str, str]]:
    for name, method in inspect.getmembers(memory.Memory, inspect.isroutine):
        if not name.startswith("_"):
            bare = inspect.Signature(
                [
                    each.replace(
                        annotation=each.empty, default=each.empty if each.default is each.empty else ...
                    )
                    for each in inspect.signature(method).parameters.values()
                    if each.name != "self"
                ]
            )
            yield f"`{name}{str(bare).replace('Ellipsis', '…')}`", inspect.getdoc(method) or ""


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names) + "\n"


_PARTS: dict[str, Callable[[], str]] = {
    "settings": _settings,
    "command line": lambda: _table(
        ("Command", "Does"), _shell_commands(typer.main.get_command(app), "kenang")
    ),
    "chat commands": lambda: _table(("Command", "Does"), _chat_commands()),
    "routes": lambda: _names(path for method, path, _ in PAGES if method == "GET"),
    "names": lambda: _names(memory.__all__),
    "methods": lambda: _table(("Method of `Memory`", "Does"), _methods()),
}


def refreshed(page: str) -> str:
    return _GENERATED.sub(lambda part: f"{part[1]}{_PARTS[part[2]]()}{part[3]}", page)


if __name__ == "__main__":
    for path in FOLDER.glob("*.md"):
        path.write_text(refreshed(path.read_text("utf-8")), "utf-8")
