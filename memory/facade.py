"""Memory as one object, for the bot and for other programs."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import MAXYEAR, MINYEAR, date, datetime, timedelta, tzinfo
from pathlib import Path
from typing import get_args
from zoneinfo import ZoneInfo

from memory import archive, claims, context, people, recall
from memory.archive import Message, NewMessage, Role
from memory.claims import Claim
from memory.claims.timeline import ClaimType
from memory.clock import Clock, system_clock
from memory.database import Database, open_database
from memory.database.connection import Db, Pool, transaction
from memory.database.tables import MEMORY_TABLES
from memory.errors import KenangError
from memory.learning import embeddings, writeback
from memory.learning.writeback import backlog
from memory.lessons import Lesson, in_force
from memory.lifecycle import correcting, forgetting, notes
from memory.lifecycle.forgetting import Item, Preview
from memory.lifecycle.forgetting.selection import Selection, day_key, key
from memory.models.chat import ChatModel, ChatTurn
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL, Embedder
from memory.models.profile import ModelProfile
from memory.people import Person
from memory.recall import Hit, question, vector_index
from memory.state import State, readings
from memory.usage import BackgroundModel

_UTC = ZoneInfo("UTC")
_Forgettable = str | date | Claim | Lesson | Message | Item
_FIRST_YEAR = 1900
_RETRIES_AT_ONCE = 2  # of learning. More would pay for one bad message in every call.
_SKEW = timedelta(minutes=5)  # by which another machine's clock may be ahead


@dataclass(frozen=True, kw_only=True)
class Memory:
    """Everyone's four layers. Its methods are public; its fields and properties are not."""

    database: Database
    embedder: Embedder
    clock: Clock
    default_zone: ZoneInfo

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        where: Path | str,
        embedder: Embedder | None = None,
        *,
        timezone: ZoneInfo = _UTC,
        clock: Clock = system_clock,
    ) -> AsyncIterator["Memory"]:
        """Open the embedded database in a folder, or a Postgres by its URL, and migrate it."""
        if not isinstance(timezone, tzinfo):
            raise KenangError('`timezone` must be a ZoneInfo, as in ZoneInfo("Asia/Jakarta").')
        if embedder is None:
            from memory.models.local_embedder import LocalEmbedder  # slow to import

            embedder = LocalEmbedder(DEFAULT_EMBEDDING_MODEL)
        async with open_database(where if "://" in str(where) else Path(where)) as database:
            yield cls(database=database, embedder=embedder, clock=clock, default_zone=timezone)

    @property
    def pool(self) -> Pool:
        return self.database.pool

    async def person(self, name: str = people.OWNER) -> Person:
        """The person of this name, who is created if new."""
        return await people.find_or_create(self.pool, name)

    async def add(
        self,
        person: Person,
        role: Role,
        text: str,
        *,
        platform: str | None = None,
        at: datetime | None = None,
    ) -> Message:
        """Archive something said just now, or `at` a past time. `learn` works it into the other layers."""
        if role not in get_args(Role):
            raise KenangError(f"The role must be one of {', '.join(get_args(Role))}.")
        at = None if at is None else self._past(person, at)
        async with transaction(self.pool) as db:
            at = at or await archive.present_query(person.id, self.clock()).run(db)
            message = NewMessage(at=at, role=role, text=text, platform=platform)
            ids = [await archive.add(db, person.id, message)]
            await backlog.enqueue(db, person.id, ids)
            [stored] = await archive.fetch(db, person.id, ids)
        return stored

    async def recall(
        self, person: Person, query: str, *, limit: int = 10, at: datetime | None = None
    ) -> list[Hit]:
        """The messages that best match a query, best first. `at` anchors phrases like "last month"."""
        now = self._now(person) if at is None else self._local(person, at)
        return await recall.search(
            self.pool, self.embedder, person.id, question.read(query, now), limit=limit
        )

    async def context(self, person: Person, asked: Sequence[Message], *, tokens: int) -> list[ChatTurn]:
        """The prompt with which to answer these messages."""
        if not asked or tokens < context.SMALLEST_BUDGET:
            raise KenangError(
                f"A prompt needs a message to answer, and {context.SMALLEST_BUDGET} tokens or more."
            )
        request = context.PromptRequest(
            person=person,
            asked=asked,
            now=self.clock(),
            zone=person.zone(self.default_zone),
            profile=ModelProfile.for_budget(tokens),
            tokens=tokens,
        )
        prompt = await context.build(self.pool, self.embedder, request)
        return prompt.turns

    async def learn(self, person: Person, model: ChatModel) -> bool:
        """Embed what is new, and draw claims, lessons and state from it. False if some is left for later."""
        await embeddings.adopt(self.pool, self.embedder.name)
        await embeddings.catch_up(self.pool, self.embedder)
        await vector_index.update(self.database)
        await backlog.make_due(self.pool, person.id, failures=_RETRIES_AT_ONCE)
        background = BackgroundModel(pool=self.pool, model=model, embedder=self.embedder, clock=self.clock)
        is_caught_up = await writeback.catch_up(background, person.id, self.default_zone)
        return is_caught_up and not await backlog.make_due(self.pool, person.id)

    async def facts(self, person: Person, *, past: bool = False) -> list[Claim]:
        """The facts that hold now or, with `past`, those that no longer do."""
        return await (
            claims.past(self.pool, person.id, None) if past else claims.current(self.pool, person.id, None)
        )

    async def lessons(self, person: Person) -> list[Lesson]:
        """The rules that the person has taught, oldest first."""
        return await in_force(self.pool, person.id)

    async def state(self, person: Person) -> State:
        """How things stand now."""
        return await readings.read(self.pool, person.id, self.clock())

    async def remember(self, person: Person, text: str) -> Claim:
        """Keep a note in the person's own words as a fact, at once and with no model."""
        async with transaction(self.pool) as db:
            return await notes.add(db, person.id, text, self._now(person))

    async def correct(
        self,
        person: Person,
        fact: Claim,
        *,
        value: str | None = None,
        attribute: str | None = None,
        kind: ClaimType | None = None,
        subject: str | None = None,
    ) -> None:
        """Change any of a fact's parts. A new name shows in every fact about its bearer."""
        if kind and kind not in get_args(ClaimType):
            raise KenangError(f"The kind must be one of {', '.join(get_args(ClaimType))}.")
        async with transaction(self.pool) as db:
            stored, now = await self._stored(db, person, fact), self._now(person)
            await correcting.correct(
                db, person.id, stored, now, value=value, attribute=attribute, kind=kind, subject=subject
            )

    async def retire(self, person: Person, fact: Claim) -> None:
        """Stop going by a fact, and keep the words that it came from."""
        async with transaction(self.pool) as db:
            await correcting.retire(db, person.id, await self._stored(db, person, fact), self._now(person))

    async def restore(self, person: Person, fact: Claim) -> None:
        """Go by a past fact again."""
        async with transaction(self.pool) as db:
            await correcting.restore(db, person.id, await self._stored(db, person, fact), self._now(person))

    async def undo(self, person: Person) -> None:
        """Take back the last correction, retiring or restoring."""
        async with transaction(self.pool) as db:
            await correcting.undo(db, person.id, self._now(person))

    async def preview(self, person: Person, *what: _Forgettable, keep: Collection[Item] = ()) -> Preview:
        """What forgetting some words, days, facts, lessons, messages or offers would erase."""
        if not isinstance(keep, Collection) or not all(isinstance(each, Item) for each in keep):
            raise KenangError("`keep` takes a list of some of a preview's `items`.")
        now = self._now(person)
        selection = Selection.of(*(_key(each, now) for each in what), kept=(each.key for each in keep))
        return await forgetting.preview(self.pool, self.embedder, MEMORY_TABLES, person.id, selection)

    async def forget(self, person: Person, preview: Preview) -> None:
        """Erase what was previewed, for good, and whatever has been said in those words since."""
        if not isinstance(preview, Preview) or preview.person_id != person.id:
            raise KenangError("That takes a person, and a `preview` that was made for them.")
        async with transaction(self.pool) as db:
            await forgetting.forget(db, MEMORY_TABLES, person.id, preview.selection)

    def _past(self, person: Person, at: datetime) -> datetime:
        at = self._local(person, at)
        if at.year < _FIRST_YEAR:
            raise KenangError(f"`at` is before {_FIRST_YEAR}: {at.isoformat()}.")
        if at > self.clock() + _SKEW:
            raise KenangError(f"`at` is in the future: {at.isoformat()}.")
        return at

    def _local(self, person: Person, at: datetime) -> datetime:
        if not isinstance(at, datetime):
            raise KenangError(f"`at` must be a datetime, not a {type(at).__name__}.")
        if at.year in (MINYEAR, MAXYEAR):  # it may have no time in another zone
            raise KenangError(f"`at` is out of range: {at.isoformat()}.")
        zone = person.zone(self.default_zone)
        return at.astimezone(zone) if at.tzinfo else at.replace(tzinfo=zone)

    def _now(self, person: Person) -> datetime:
        return self.clock().astimezone(person.zone(self.default_zone))

    @staticmethod
    async def _stored(db: Db, person: Person, fact: Claim) -> Claim:
        if not isinstance(fact, Claim):  # or a lesson's id would name some fact
            raise KenangError(f"That takes one of `facts`, not a {type(fact).__name__}.")
        for claim in await claims.fetch(db, person.id, [fact.id]):
            return claim
        raise KenangError(
            f"{person.name} has no fact #{fact.id}: it may have been forgotten or learned again."
        )


def _key(what: _Forgettable, now: datetime) -> str:
    match what:
        case str():
            return key("words", what)
        case date():
            return day_key(what, now)
        case Claim():
            return key("fact", what.id)
        case Lesson():
            return key("lesson", what.id)
        case Message():
            return key("message", what.id)
        case Item():
            return what.key
    raise KenangError(f"A {type(what).__name__} cannot be forgotten. For a hit, give its `message`.")
