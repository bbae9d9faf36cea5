"""Where an OpenAI-compatible model can be reached."""

import ipaddress
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import openai


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str | None = field(repr=False)
    model: str

    def client(self, retries: int = 1) -> "openai.AsyncOpenAI":
        import openai

        from memory.models import bounded_http

        return openai.AsyncOpenAI(
            http_client=bounded_http.client(),
            base_url=self.base_url,
            api_key=self.api_key or "unused",
            max_retries=retries,
        )

    def headers(self) -> "dict[str, str | openai.Omit]":
        """The headers for every request. They blank those that the SDK would take from OPENAI_* variables."""
        import openai

        custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
        ambient = [
            "OpenAI-Organization",
            "OpenAI-Project",
            *(line.partition(":")[0].strip() for line in custom),
        ]
        key = f"Bearer {self.api_key}" if self.api_key else openai.omit
        return {**dict.fromkeys(filter(None, ambient), openai.omit), "Authorization": key}


def is_own_server(url: str) -> bool:
    """Whether the address is on this machine or its private network."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal", ".ts.net"))


def is_ollama_cloud(model: str | None) -> bool:
    """Whether Ollama, wherever it runs, passes this model's requests on to its makers."""
    return (model or "").lower().endswith(("-cloud", ":cloud"))
