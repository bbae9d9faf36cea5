"""What the tools work with in one turn. What they change is held here, and committed only with the reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, cached_property
from zoneinfo import ZoneInfo

from bot.locales import Translator, catalogues
from bot.models import Models
from bot.services import reminder_wording
from bot.services.reminder_requests import Reader
from memory import Completion, Memory, Message, Person, archive
from memory.companion import reminders
from memory.companion.reminders import NewReminder, Reminder
from memory.companion.reminders.when import UnclearTime
from memory.context import traces
from memory.context.traces import Trace
from memory.database.connection import Connection


@dataclass(kw_only=True)
class ToolContext:
    memory: Memory
    models: Models
    person: Person
    asked: Sequence[Message]
    is_private: bool
    is_routine: bool = False
    is_again: bool = False  # it was answered before
    tokens_left: int = 0  # for results
    shown: Trace = field(default_factory=Trace)  # by the tools
    to_set: list[NewReminder] = field(default_factory=list)
    to_move: dict[int, NewReminder] = field(default_factory=dict)  # what each becomes
    to_cancel: list[Reminder] = field(default_factory=list)
    to_forget: list[str] = field(default_factory=list)  # words or a day; or "", for what was just said
    adds_to_preview: bool = False  # those go with what an open preview has, and not in its place
    spent: list[Completion] = field(default_factory=list)  # every call of the turn, whatever came of it
    to_set_aside: list[int] = field(default_factory=list)  # messages that the model's server refuses
    left_out: str | None = None  # the notice that says what the server would not take
    refusal: str | None = None  # why a plain request set no reminder
    was_asked_when: bool = False  # the model, by a tool, so that the question is its to put
    unclear: tuple[str, UnclearTime] | None = None  # its words, if a button or the next message can settle it

    @property
    def zone(self) -> ZoneInfo:
        return self.person.zone(self.memory.default_zone)

    @cached_property
    def now(self) -> datetime:
        """One moment for the whole turn, so that "in an hour" is the same time if a call is repeated."""
        return self.memory.clock().astimezone(self.zone)

    @property
    def say(self) -> Translator:
        return Translator(self.person.language)

    @property
    def reader(self) -> Reader:
        """Words such as "in an hour" count from when they were said, however long the answer took."""
        said_at = min(self.asked[-1].at, self.now)
        return Reader(models=self.models, say=self.say, zone=self.zone, now=said_at, spent=self.spent)

    def clear(self, *, tokens_left: int) -> None:
        self.tokens_left, self.was_asked_when, self.adds_to_preview = tokens_left, False, False
        self.shown, self.to_set, self.to_move, self.to_cancel, self.to_forget = Trace(), [], {}, [], []

    def show(self, more: Trace) -> None:
        self.shown = traces.joined(self.shown, more)

    def receipts(self) -> list[str]:
        """Confirm each change that will be committed, in our words and not the model's."""
        changes: dict[str, Sequence[NewReminder]] = {
            "cancelled": self.to_cancel,
            "moved": list(self.to_move.values()),
            "set": self.to_set,
        }
        return [self.receipt(key, each) for key, changed in changes.items() for each in changed]

    def with_receipts(self, reply: str) -> str:
        """Add the receipts to a reply, and take out any that the model wrote in imitation of earlier ones."""
        own = "\n".join(
            line for line in reply.split("\n") if not line.startswith(_receipt_prefixes())
        ).strip()
        return "\n\n".join(filter(None, [own, *self.receipts()])) or reply

    def receipt(self, change: str, reminder: NewReminder) -> str:
        return reminder_wording.receipt(self.say, change, reminder, self.zone)

    async def commit(self, db: Connection) -> None:
        if self.to_set_aside:
            await archive.set_aside(db, self.person.id, self.to_set_aside)
        for reminder in self.to_cancel:
            await reminders.cancel(db, self.person.id, reminder.id)
        for reminder_id, new in self.to_move.items():
            await reminders.change(db, self.person.id, reminder_id, new)
        for new in self.to_set:
            await reminders.add(db, self.person.id, new, self.now)


@cache
def _receipt_prefixes() -> tuple[str, ...]:
    """How a receipt begins, in every language."""
    keys = [f"{kind}.{change}" for kind in ("remind", "routine") for change in ("cancelled", "moved", "set")]
    forms = [each[key] for each in catalogues().values() for key in keys]
    return tuple(filter(None, (form.partition("{")[0] for form in forms)))
