"""Asking the model that the settings name: many things at once, and for as long as it takes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence

import openai

from benchmarks.learning.files import Line
from bot import models
from bot.settings import Settings
from memory import ChatModel, ChatTurn, Completion
from memory.models.chat import ModelFailed

log = logging.getLogger(__name__)


def model_name(settings: Settings) -> str:
    return settings.writeback_model or models.name(settings)


async def patiently(
    model: ChatModel, turns: Sequence[ChatTurn], schema: Mapping[str, object] | None = None
) -> Completion:
    """A timeout is no failure: the relay keeps the request, and any answer that comes meanwhile."""
    while True:
        try:
            return await (model.extract(turns, schema) if schema else model.reply(turns))
        except ModelFailed as error:
            if not isinstance(error.__context__, TimeoutError | openai.APITimeoutError):
                raise
            log.warning("No answer yet. Asking again.")


async def for_each(
    lines: Sequence[Line],
    work: Callable[[Line, ChatModel], Awaitable[None]],
    settings: Settings,
    together: int,
) -> None:
    waiting = iter(lines)

    async def worker() -> None:
        # A client of its own, since the product's sends a nearby server one request at a time.
        async with models.open_models(settings) as opened:
            for line in waiting:
                await work(line, opened.writeback)

    most = max(together, 1) if settings.llm_base_url else 1  # each would start a built-in model
    async with asyncio.TaskGroup() as group:
        for _ in range(min(most, len(lines))):
            group.create_task(worker())
