"""Real requests to the models and the platforms. None carries anything that a person has said."""

import secrets
import time
from datetime import datetime
from zoneinfo import ZoneInfo

from bot import models
from bot.cli.doctor.findings import Caveat
from bot.models import Models
from bot.platforms.base import Platform
from bot.settings import Settings
from memory import ChatTurn, KenangError, Message
from memory.claims import attributes
from memory.learning.writeback import request, small
from memory.learning.writeback.conversation import Exchange
from memory.learning.writeback.known import Known
from memory.models.answers import InvalidAnswer

_FACT = "My dog is called Bimo."
_ONE_TOKEN = "of "  # by any model's count, and by ours


async def reply(opened: Models) -> str:
    started = time.monotonic()
    answer = await opened.chat.reply([ChatTurn(role="user", text="Say hello.")])
    return f"{answer.model} answered in {time.monotonic() - started:.1f} s."


async def structured_output(settings: Settings, opened: Models, now: datetime) -> str:
    said = Exchange(said=(Message(id=0, thread_id=0, at=now, role="user", text=_FACT),))
    if opened.writeback_profile.is_small:
        async with models.open_embedder(settings) as reader:
            asked = await small.build([said], Known(), reader)
    else:
        asked = request.build([said], Known(), ZoneInfo("UTC"))
    answer = await opened.writeback.extract(asked.turns, asked.schema)
    try:
        facts = asked.parse(answer.text)[0].facts
    except InvalidAnswer:
        raise KenangError(
            f"{answer.model} did not answer in JSON, so nothing will be learned: "
            "set KENANG_WRITEBACK_MODEL to a stronger model."
        ) from None
    if all(each.attribute == attributes.SAID for each in facts):  # those take no model
        return Caveat(
            f"{answer.model} missed a plain fact: KENANG_WRITEBACK_MODEL can name a stronger model."
        )
    return f"{answer.model} noted a fact, in JSON."


async def context_size(opened: Models) -> str:
    """Check that a full prompt fits. A server that cuts it silently counts too few, and loses its start."""
    budget, number = opened.chat_profile.context_tokens, str(1000 + secrets.randbelow(9000))
    text = f"The number is {number}.\n{_ONE_TOKEN * budget}\nWhat is the number?"
    answer = await opened.chat.reply([ChatTurn(role="user", text=text)])
    if answer.tokens_read < budget and number not in answer.text:
        raise KenangError(
            f"The server read {answer.tokens_read:,} tokens of {budget:,}: raise its context length "
            "(OLLAMA_CONTEXT_LENGTH, for Ollama), or lower KENANG_CONTEXT_TOKENS."
        )
    return f"A full prompt of {budget:,} tokens fits."


async def embedder(settings: Settings) -> str:
    async with models.open_embedder(settings) as opened:
        [vector] = await opened.embed([_FACT])
    return f"{settings.embedding_model}, with {len(vector)} dimensions."


async def token(platform: Platform) -> str:
    try:
        return f"The token is that of {await platform.connect()}."
    finally:
        await platform.close()
