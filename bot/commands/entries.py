"""Formatting a message, a claim or a lesson for a command's answer."""

from datetime import datetime

from bot.commands.base import Request
from memory import Message
from memory.claims import Claim, attributes
from memory.lessons import Lesson
from memory.text import one_line


def message(request: Request, message: Message, snippet: str) -> str:
    speaker = message.name or request.say(f"speaker.{message.role}")
    return f"{request.stamp(message.at, message.platform)}\n{speaker}: {one_line(snippet)}"


def fact(request: Request, claim: Claim) -> str:
    """A claim on one line, with its dates."""
    say, notes = request.say, []
    if claim.began:
        notes.append(say("memory.began", date=say.day(claim.began)))
    elif claim.first_day and claim.last_day:
        first, last = say.day(claim.first_day), say.day(claim.last_day)
        notes.append(first if first == last else f"{first} – {last}")
    if claim.valid_until:
        notes.append(say(f"memory.endings.{claim.ending}", date=say.day(request.local(claim.valid_until))))
    return f"#{claim.id} {say.fact(claim)}" + "".join(f" ({note})" for note in notes)


def claim(request: Request, claim: Claim) -> str:
    """A claim, and below it the quote that it came from."""
    said = source(request, claim.quote, claim.said_at, claim.platform, claim.attribute)
    return f"{fact(request, claim)}\n{said}"


def source(request: Request, quote: str, at: datetime, platform: str | None, attribute: str = "") -> str:
    if quote and attributes.is_by_assistant(attribute):  # quotation marks are for the person's own words
        return f"   ({request.stamp(at, platform)})"
    words = f"“{quote}”" if quote else request.say("memory.edit")
    return f"   {words} ({request.stamp(at, platform)})"


def lesson(request: Request, lesson: Lesson) -> str:
    marks = [name for name, is_so in (("pinned", lesson.pinned), ("edited", lesson.is_edited)) if is_so]
    note = f" ({', '.join(request.say(f'lessons.{name}') for name in marks)})" if marks else ""
    taught = source(request, lesson.quote, lesson.learned_at, lesson.platform)
    return f"#{lesson.id} {lesson.rule}{note}\n{taught}"
