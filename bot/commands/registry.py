"""The list of commands, and running one."""

import difflib
import re
from datetime import datetime

from bot import locales
from bot.commands import (
    checkins,
    confirmation,
    conversation,
    export,
    forget,
    imports,
    language,
    lessons,
    link,
    memory,
    mood,
    people,
    persona,
    private,
    project,
    remember,
    remind,
    search,
    status,
    threads,
    timezone,
    voice,
    web,
    welcome,
    why,
)
from bot.commands.base import Answer, Command, Markdown, OffTheRecord, Request, parse_command
from bot.locales import Translator
from bot.messages import Incoming
from bot.platforms.base import MenuEntry
from bot.store import inbox, outbox
from bot.store.buttons import Choice
from memory.database.connection import Connection
from memory.text import terms
from memory.text.languages import cue

_QUESTION = re.compile(r"(?:#[0-9a-f]{8})?")  # the one that a button was under, or else whichever is open
_LONGEST_REFUSAL = 30  # characters, as in "no, never mind"


async def _start(request: Request) -> str:
    # An invite link reaches us as "/start CODE".
    return await link.link(request) if request.argument else welcome.begin(request)


async def _help(request: Request) -> str:
    lines = [f"/{name} – {request.say(f'menu.{name}')}" for name in COMMANDS]
    return "\n".join([request.say("help.heading"), "", *lines])


async def _confirm(request: Request) -> str | Answer | None:
    if not _QUESTION.fullmatch(request.argument):
        return _takes_nothing(request, "confirm")
    name, request.argument = await confirmation.take(request, request.argument[1:] or None) or ("", "")
    confirmed = COMMANDS[name].confirmed if name in COMMANDS else None
    return await confirmed(request) if confirmed else request.say("confirm.nothing")


async def _cancel(request: Request) -> str:
    if not _QUESTION.fullmatch(request.argument):
        return f"{_takes_nothing(request, 'cancel')} {request.say('confirm.not_reminders')}"
    is_open = await confirmation.take(request, request.argument[1:] or None)
    return request.say("confirm.cancelled" if is_open else "confirm.nothing_to_cancel")


_ALL: dict[str, Command] = {
    command.name: command
    for command in (
        Command("start", _start, reads_argument=True),
        Command("welcome", welcome.go_on, reads_argument=True, is_listed=False, takes_answer=welcome.is_zone),
        Command("help", _help),
        Command("new", conversation.new, keeps_its_place=True),
        Command("retry", conversation.retry, keeps_its_place=True),
        Command("stop", conversation.stop),
        Command("search", search.search, argument="words"),
        Command("threads", threads.show, argument="when"),
        Command("why", why.show, keeps_its_place=True),
        Command("memory", memory.show_or_change, argument="what"),
        Command("people", people.show_or_change, argument="what"),
        Command("remember", remember.remember, argument="text"),
        Command("lessons", lessons.show_or_change, argument="change"),
        Command("mood", mood.show),
        Command(
            "forget",
            forget.preview,
            argument="words",
            confirmed=forget.erase,
            on_arrival=forget.point,
            keeps_its_place=True,
        ),
        Command(
            "private", private.announce, reads_argument=True, on_arrival=private.switch, keeps_its_place=True
        ),
        Command("remind", remind.show_or_change, argument="when", takes_answer=remind.has_time),
        Command("routine", remind.routine, argument="when", takes_answer=remind.has_time),
        Command("checkins", checkins.show_or_set, argument="change"),
        Command(
            "project", project.show_or_change, argument="what", confirmed=project.delete, keeps_its_place=True
        ),
        Command("persona", persona.show_or_set, argument="change"),
        Command("voice", voice.show_or_set, argument="when"),
        Command("language", language.show_or_set, argument="language", keeps_its_place=True),
        Command("timezone", timezone.show_or_set, argument="zone", keeps_its_place=True),
        Command("status", status.show),
        Command("web", web.link),
        Command("export", export.send, keeps_its_place=True),
        Command("import", imports.answer, argument="answer", confirmed=imports.begin),
        Command("link", link.link, argument="code", confirmed=link.merge_confirmed, keeps_its_place=True),
        Command("unlink", link.unlink, keeps_its_place=True),
        Command("confirm", _confirm, reads_argument=True, keeps_its_place=True),
        Command("cancel", _cancel, reads_argument=True, keeps_its_place=True),
    )
}
COMMANDS = {name: command for name, command in _ALL.items() if command.is_listed}


def menu() -> list[MenuEntry]:
    return [
        MenuEntry(
            name=name,
            descriptions={
                language: Translator(language)(f"menu.{name}") for language in locales.catalogues()
            },
            argument=command.argument,
        )
        for name, command in COMMANDS.items()
    ]


async def on_arrival(db: Connection, person_id: int, text: str, incoming: Incoming, now: datetime) -> str:
    """Run the part of a command that cannot wait in the queue, and return the command to queue."""
    name, argument = parse_command(text) or ("", "")
    if (command := COMMANDS.get(name)) and command.on_arrival:
        return f"/{name} {await command.on_arrival(db, person_id, argument, incoming, now)}"
    return text


def completed(unfinished: str, text: str) -> str:
    """The whole command, if a message answers what that asked; or else the message as it is."""
    words = text.strip()
    if not words or words.endswith("?") or parse_command(words):
        return text
    if len(words) < _LONGEST_REFUSAL:
        refusal = cue("backs_out").match(words.lower())
        rest = terms.content_words(words[refusal.end() :]) if refusal else terms.words(words)
        if all(map(terms.is_chatter, rest)):  # "no thanks", but not "no emoji"
            return "/cancel" if refusal else text
    name, _ = parse_command(unfinished) or ("", "")
    takes_answer = _ALL[name].takes_answer
    return f"{unfinished} {words}" if not takes_answer or takes_answer(words) else text


def keeps_its_place(name: str) -> bool:
    return name in COMMANDS and COMMANDS[name].keeps_its_place


async def run(request: Request) -> None:
    """Run a command, and put its answer in the request's transaction."""
    name, request.argument = parse_command(request.item.command or "") or ("", "")
    try:
        answer = await _answer(request, name)
    except OffTheRecord:
        answer = request.say("remember.private")
    db = await request.transaction()
    await inbox.finish(db, [request.item])
    if answer is not None:
        answer = Answer(answer) if isinstance(answer, str) else answer
        await outbox.add(
            db,
            request.item.sender,
            answer.text,
            markdown=isinstance(answer.text, Markdown),
            picture=answer.picture,
            file=answer.file,
            choices=request.choices,
        )


async def _answer(request: Request, name: str) -> str | Answer | None:
    if (command := _ALL.get(name)) is None:
        return _unknown(request, name)
    if request.argument and not (command.argument or command.reads_argument):
        request.offer(Choice(f"/{name}", f"/{name}"))
        return _takes_nothing(request, name)
    return await command.run(request)


def _takes_nothing(request: Request, name: str) -> str:
    return request.say("notice.takes_nothing", name=name)


def _unknown(request: Request, name: str) -> str:
    if similar := difflib.get_close_matches(name, COMMANDS, n=1, cutoff=0.75):
        return request.say("notice.near_command", name=name, near=similar[0])
    return request.say("notice.unknown_command", name=name)
