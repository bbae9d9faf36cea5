"""What has been found out about one model on its server, for as long as this process runs."""

import logging
import math
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from memory.models.profile import ModelProfile

log = logging.getLogger(__name__)

Feature = Literal[
    "tools",
    "vision",
    "thinking",
    "thinking_with_tools",
    "json_schema",
    "json_object",
    "stream",
    "system",
    # These are only details of a request, and doing without them costs nothing.
    "stream_options",
    "max_tokens",
    "temperature",
    "top_p",
    "reasoning_effort",
    "chat_template_kwargs",
    "reasoning_sent_back",
    "turns_without_reasoning",
]

_STRIKES = 3
_MOST_ANSWER_ROOM = 2048


@dataclass(kw_only=True)
class Limits:
    off: set[Feature] = field(default_factory=set)
    window: int | None = None  # tokens in one request: its prompt, tools, their results and the answer
    longest_answer: int | None = None
    cuts_silently: bool = False  # the server drops what overflows the window, rather than refusing it
    is_slow: bool = False  # it runs on a processor, which can take minutes to read a prompt
    fields: dict[str, object] = field(default_factory=dict)  # that this server needs in every request
    runs_at: str | None = None  # the host that the server passes requests on to
    _strikes: Counter[Feature] = field(default_factory=Counter)

    @classmethod
    def of(cls, profile: ModelProfile) -> Self:
        """What is known from the start."""
        limits = cls()
        if not profile.has_structured_output:
            limits.off |= {"json_schema", "json_object"}
        if profile.thinks is False:
            limits.off.add("thinking")
        return limits

    def switch_off(self, feature: Feature) -> bool:
        """Do without a feature from now on. Returns whether that is new."""
        if is_new := feature not in self.off:
            log.info("The model's server is used without %s.", feature)
            self.off.add(feature)
        return is_new

    def note_trial(self, feature: Feature, *, has_worked: bool) -> None:
        """For a feature whose failures the server does not explain: a few in a row switch it off."""
        self._strikes[feature] = 0 if has_worked else self._strikes[feature] + 1
        if self._strikes[feature] >= _STRIKES:
            self.switch_off(feature)

    @property
    def room(self) -> float:
        """What the window leaves for a prompt and its tools."""
        return self.window - min(self.window // 4, _MOST_ANSWER_ROOM) if self.window else math.inf

    def applied_to(self, profile: ModelProfile) -> ModelProfile:
        """The profile, without what the server has turned out to lack."""
        return replace(
            profile,
            context_tokens=int(min(profile.context_tokens, self.room)),
            has_tools=profile.has_tools and "tools" not in self.off,
            has_vision=profile.has_vision and "vision" not in self.off,
        )
