"""From a person's words to the reminders that they mean: by an able model, or else by the phrase reader."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.locales import Translator
from bot.models import Models
from bot.services import reminder_wording
from memory import Completion
from memory.companion import reminders
from memory.companion.reminders import NewReminder, Reminder, phrases, planning, understanding
from memory.companion.reminders.when import Day, Reading, UnclearTime, When
from memory.models.answers import InvalidAnswer
from memory.models.chat import ModelFailed
from memory.text.ids import parse_id
from memory.text.languages import cue

log = logging.getLogger(__name__)

_USUAL_SNOOZE = 10  # minutes
SECONDS = 45  # that a model gets to read a request


class Refused(Exception):
    """A request is past a limit. The message says which, in the person's language."""


@dataclass(frozen=True, kw_only=True)
class Reader:
    """Its methods raise UnclearTime and Refused, and store nothing."""

    models: Models | None  # none, if no model may be asked
    say: Translator
    zone: ZoneInfo
    now: datetime
    spent: list[Completion] = field(default_factory=list)

    async def new(
        self, words: str, *, about: str | None = None, lead_in: str = "", is_routine: bool = False
    ) -> list[NewReminder]:
        """If `about` is given, that is the text, and the words are only the time.

        `lead_in` is what was said with them, which may have their day: "I fly on Saturday. Remind me at 5am."
        """
        self._check_length(words + (about or ""))
        reading = await self._read(words, lead_in=lead_in[-reminders.LONGEST :], about=about)
        if about is not None:
            reading = replace(reading, text=about, is_routine=False)
        return planning.plan(
            replace(reading, is_routine=is_routine or reading.is_routine), self.now, self.zone
        )

    async def moved(self, old: Reminder, words: str) -> list[NewReminder]:
        self._check_length(words)
        reading = await self._read(words, about="", changing=old)
        if reading.when == When() and (old.is_over or not reading.text):
            raise UnclearTime("no_time")
        return planning.moved(old, reading, self.now, self.zone)

    async def snoozed(self, old: Reminder, words: str) -> NewReminder:
        """The words are a number of minutes, any other time, or nothing."""
        self._check_length(words)
        if not words or (len(words) < 6 and parse_id(words)):
            when = When(in_minutes=parse_id(words) or _USUAL_SNOOZE)
        elif (when := (await self._read(words, about=old.text)).when).rule:
            raise UnclearTime("unclear", words)
        return reminders.snooze(old, when, self.now, self.zone)

    def check_room(self, pending: Sequence[NewReminder]) -> None:
        """Refuse if these, which are all that the person would have, are too many."""
        if (
            len(pending) > reminders.MOST
            or sum(each.is_routine for each in pending) > reminders.MOST_ROUTINES
        ):
            raise self._past_limits()

    def _check_length(self, words: str) -> None:
        if len(words) > reminders.LONGEST:
            raise self._past_limits()

    def _past_limits(self) -> Refused:
        limits = {"length": reminders.LONGEST, "count": reminders.MOST, "routines": reminders.MOST_ROUTINES}
        return Refused(self.say("remind.limits", **limits))

    async def _read(
        self, words: str, *, lead_in: str = "", about: str | None = None, changing: Reminder | None = None
    ) -> Reading:
        now, is_time_alone = self.now.astimezone(self.zone), about is not None
        if exact := _exact(words, self.zone):
            return exact
        if self.models and not self.models.chat_profile.is_small:
            old = reminder_wording.describe(Translator("en"), changing, self.zone) if changing else ""
            try:
                async with asyncio.timeout(SECONDS):
                    request = f"{lead_in} {words}".strip()
                    turns = understanding.turns(request, now, about=about or "", changing=old)
                    self.spent.append(answer := await self.models.chat.extract(turns, understanding.SCHEMA))
                return understanding.parse(answer.text)
            except (ModelFailed, InvalidAnswer, TimeoutError) as error:
                if isinstance(error, ModelFailed) and error.spent:
                    self.spent.append(error.spent)
                log.info("The model did not read a reminder (%s), so its phrases are.", type(error).__name__)
        reading = phrases.read(_without_lead(words) if is_time_alone else words, now)
        if is_time_alone and reading.text:
            raise UnclearTime("unclear", reading.text)
        if (
            reading.when.days
            or reading.when.rule
            or reading.when.in_minutes
            or not _names_a_day(lead_in, now)
        ):
            return reading
        if reading.text:  # only a model can tell whether the two are about one thing
            raise UnclearTime("unclear", lead_in)
        return phrases.read(f"{lead_in} {words}", now)


def _names_a_day(words: str, now: datetime) -> bool:
    """Whether the words may name a day other than today."""
    try:
        when = phrases.read(words, now).when
    except UnclearTime as unclear:
        return unclear.cause != "no_time"
    return bool(when.rule) or when.days not in ([], [Day()])


def _without_lead(words: str) -> str:
    """Drop the "to" of "to 8am", as in "move 3 to 8am"."""
    first, _, rest = words.partition(" ")
    return rest if cue("spans_times").fullmatch(first.lower()) else words


def _exact(words: str, zone: ZoneInfo) -> Reading | None:
    """A date and time in ISO 8601, as models like to give one."""
    with suppress(ValueError, OverflowError):
        if ":" in words:  # with a day alone, the usual hour is better than midnight
            at = datetime.fromisoformat(words)
            at = at.astimezone(zone) if at.tzinfo else at
            day = Day(year=at.year, month=at.month, day=at.day)
            return Reading(when=When(days=[day], times=[f"{at:%H:%M}"]), text="")
    return None
