"""Where a chat model can be reached."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Endpoint:
    base_url: str  # of an OpenAI-compatible API
    api_key: str | None = field(repr=False)
    model: str
