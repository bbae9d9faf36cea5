"""Embeddings from any OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence

import numpy as np
import openai

from memory.models.embedder import EmbedderUnavailable, Vectors
from memory.models.endpoint import Endpoint

TEXTS_PER_REQUEST = 100  # the most that Gemini takes
BYTES_PER_TEXT = 2000  # about 512 tokens of prose, and a full request stays under OpenAI's token limit
PASSAGE_TIMEOUT = openai.Timeout(60, connect=5)
QUERY_TIMEOUT = openai.Timeout(10, connect=5)  # someone is waiting for a reply


class RemoteEmbedder:
    def __init__(self, base_url: str, model: str, api_key: str | None) -> None:
        self.name = model
        endpoint = Endpoint(base_url, api_key, model)
        self._client = endpoint.client()
        self._headers = endpoint.headers()

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        rows: list[object] = []
        for start in range(0, len(texts), TEXTS_PER_REQUEST):
            batch = [_sendable(text) for text in texts[start : start + TEXTS_PER_REQUEST]]
            rows += _rows(await self._request(batch, query=query), expected=len(batch))
        return _unit_vectors(rows) if rows else np.empty((0, 0), dtype=np.float32)

    async def close(self) -> None:
        await self._client.close()

    async def _request(self, batch: list[str], *, query: bool) -> bytes:
        try:
            response = await self._client.embeddings.with_raw_response.create(
                model=self.name,
                input=batch,
                encoding_format="float",
                extra_headers=self._headers,
                timeout=QUERY_TIMEOUT if query else PASSAGE_TIMEOUT,
            )
        except (openai.OpenAIError, UnicodeError) as error:
            # Not chained: servers echo keys and input in their errors.
            raise EmbedderUnavailable(_explain(error)) from None
        return response.content


def _sendable(text: str) -> str:
    start = text.strip()[:BYTES_PER_TEXT].encode(errors="replace")[:BYTES_PER_TEXT]
    return start.decode(errors="ignore") or "."  # an empty input is refused


def _rows(body: bytes, *, expected: int) -> list[object]:
    try:
        # Some servers leave the index out when it is zero, or altogether.
        items = sorted(json.loads(body)["data"], key=lambda item: item.get("index") or 0)
        rows = [item["embedding"] for item in items]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _unusable_reply() from None
    if len(rows) != expected:
        raise _unusable_reply()
    return rows


def _unit_vectors(rows: list[object]) -> Vectors:
    try:
        matrix = np.array(rows, dtype=np.float64)
    except (ValueError, TypeError, OverflowError):
        raise _unusable_reply() from None
    if matrix.ndim != 2:
        raise _unusable_reply()
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if not (np.isfinite(lengths).all() and lengths.all()):
        raise _unusable_reply()
    return np.asarray(matrix / lengths, dtype=np.float32)


def _unusable_reply() -> EmbedderUnavailable:
    return EmbedderUnavailable(
        "The embedding server did not answer with one vector for each text; "
        "check KENANG_EMBEDDING_BASE_URL and KENANG_EMBEDDING_MODEL."
    )


def _explain(error: Exception) -> str:
    match error:
        case UnicodeError():
            return "The embedding key has characters that no key has; check KENANG_EMBEDDING_API_KEY."
        case openai.APITimeoutError():
            return "The embedding server took too long to answer; check KENANG_EMBEDDING_BASE_URL."
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return "The embedding server refused the key; check KENANG_EMBEDDING_API_KEY."
        case openai.NotFoundError():
            return (
                "The embedding server has no such model or path; "
                "check KENANG_EMBEDDING_MODEL and KENANG_EMBEDDING_BASE_URL (it usually ends in /v1)."
            )
        case openai.RateLimitError():
            return "The embedding server is limiting requests; check the quota of KENANG_EMBEDDING_API_KEY."
        case openai.APIStatusError(status_code=status):
            return (
                f"The embedding server answered with error {status}; "
                "check that KENANG_EMBEDDING_BASE_URL serves embeddings for KENANG_EMBEDDING_MODEL."
            )
        case _:
            return "The embedding server cannot be reached; check KENANG_EMBEDDING_BASE_URL."
