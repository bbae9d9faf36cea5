"""The models that one process uses, and the turn to the fallback when the first is away."""

import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from memory import ChatModel
from memory.models.chat import ModelFailed, ModelRefused
from memory.models.limits import Limits
from memory.models.profile import ModelProfile
from memory.models.speech import Speaker
from memory.models.transcribers import Transcriber

log = logging.getLogger(__name__)

_PAUSE_FACTOR = 5  # a model that took a second to fail is left alone for so many
_LONGEST_PAUSE = 1800

T = TypeVar("T")


@dataclass
class Outage:
    """What is known of the first model's being away."""

    error: ModelFailed | None = None
    retry_at: float = 0  # on the monotonic clock


@dataclass(frozen=True, kw_only=True)
class Models:
    chat: ChatModel
    writeback: ChatModel
    chat_profile: ModelProfile
    writeback_profile: ModelProfile
    chat_limits: Limits = field(default_factory=Limits)
    writeback_limits: Limits = field(default_factory=Limits)
    transcriber: Transcriber | None = None
    speaker: Speaker | None = None
    fallback: "Models | None" = None
    outage: Outage = field(default_factory=Outage)

    @property
    def chat_abilities(self) -> ModelProfile:
        """The chat model's profile, as far as its server has turned out to allow."""
        return self.chat_limits.applied_to(self.chat_profile)

    @property
    def for_learning(self) -> "Models":
        """What is learned lasts, so learning waits for the first model rather than go to a small one."""
        return self if self.answering.writeback_profile.is_small else self.answering

    @property
    def answering(self) -> "Models":
        return self.fallback if self.outage.error and self.fallback else self

    async def either(self, work: Callable[["Models"], Awaitable[T]]) -> tuple[T, ModelFailed | None]:
        """Do some work with these models, or else their fallback. Also gives why the fallback was used."""
        if not self.fallback:
            return await work(self), None
        started, failure = time.monotonic(), self.outage.error
        if failure is None or started >= self.outage.retry_at:
            try:
                done = await work(self)
            except ModelRefused:
                raise
            except ModelFailed as error:
                failure = self.outage.error = error
                now = time.monotonic()
                self.outage.retry_at = now + min(_PAUSE_FACTOR * (now - started), _LONGEST_PAUSE)
            else:
                self.outage.error = None
                return done, None
        try:
            return await work(self.fallback), failure
        except ModelFailed as error:
            log.error(
                "The fallback model failed too. %s", str(error).replace("KENANG_LLM_", "KENANG_FALLBACK_")
            )
            self.outage.retry_at = 0
            raise failure.with_traceback(None) from None  # so the message waits for either
