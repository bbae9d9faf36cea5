"""Playing a chat to the shipped write-back."""

import hashlib
import json
import uuid
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from bot import models
from bot.settings import profiles, sources
from memory import ChatModel, ChatTurn, Completion, Memory, Person
from memory.archive import Role
from memory.learning import writeback
from memory.learning.writeback import backlog
from memory.models.chat import Draft, Tool
from memory.usage import BackgroundModel


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


class _Recorded:
    """Keeps each answer, so that a change to the checks alone needs no model, and a run can be resumed."""

    def __init__(self, folder: Path, stack: AsyncExitStack) -> None:
        self._settings, self._stack, self._folder = sources.load(), stack, folder
        self._model: ChatModel | None = None
        self.name = self._settings.writeback_model or models.name(self._settings)
        self.is_small = profiles.writeback(self._settings).is_small
        folder.mkdir(exist_ok=True)

    async def reply(
        self, turns: Sequence[ChatTurn], *, draft: Draft | None = None, tools: Sequence[Tool] = ()
    ) -> Completion:
        raise NotImplementedError

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        file = self._folder / f"{digest(self.name, [turn.text for turn in turns], schema)}.json"
        if not file.exists():
            if self._model is None:
                self._model = (
                    await self._stack.enter_async_context(models.open_models(self._settings))
                ).writeback
            file.write_text(json.dumps(vars(await self._model.extract(turns, schema))))
        return Completion(**json.loads(file.read_text()))


@dataclass(frozen=True)
class Harness:
    memory: Memory
    model: _Recorded

    async def newcomer(self) -> Person:
        return await self.memory.person(uuid.uuid4().hex)

    async def play(self, person: Person, turns: Sequence[tuple[Role, str]]) -> None:
        """As one quick back-and-forth. A batch that fails is tried again at once, a message at a time."""
        pool = self.memory.pool
        for role, text in turns:
            await self.memory.add(person, role, text)
        background = BackgroundModel(
            pool=pool, model=self.model, clock=self.memory.clock, is_small=self.model.is_small
        )
        while await backlog.make_due(pool, person.id):
            await pool.execute(
                "DELETE FROM unlearned WHERE failures > 1; UPDATE unlearned SET due_at = now()"
            )
            await writeback.catch_up(background, person.id, self.memory.default_zone)


@asynccontextmanager
async def opened(home: Path) -> AsyncIterator[Harness]:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)  # noqa: ASYNC240
    async with AsyncExitStack() as stack:
        embedder = await stack.enter_async_context(models.open_embedder(sources.load()))
        memory = await stack.enter_async_context(Memory.open(home, embedder))
        yield Harness(memory, _Recorded(home / "answers", stack))
