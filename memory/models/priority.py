"""Putting replies first on a model that can only do one thing at a time."""

import asyncio
from collections.abc import Mapping, Sequence

from memory.models.chat import ChatModel, ChatTurn, Draft


class RepliesFirst:
    """Breaks off background work when a reply is wanted, and starts it again afterwards."""

    def __init__(self, model: ChatModel) -> None:
        self.name = model.name
        self._model = model
        self._replies = 0
        self._idle = asyncio.Event()
        self._idle.set()
        self._background: asyncio.Task[str] | None = None
        self._one_in_background = asyncio.Lock()

    async def reply(self, turns: Sequence[ChatTurn], *, draft: Draft | None = None) -> str:
        self._replies += 1
        self._idle.clear()
        if self._background:
            self._background.cancel()
        try:
            return await self._model.reply(turns, draft=draft)
        finally:
            self._replies -= 1
            if not self._replies:
                self._idle.set()

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> str:
        async with self._one_in_background:
            while True:
                while self._replies:
                    await self._idle.wait()
                attempt = self._background = asyncio.create_task(self._model.extract(turns, schema))
                try:
                    await asyncio.wait([attempt])
                finally:
                    attempt.cancel()
                if not attempt.cancelled():
                    return attempt.result()
