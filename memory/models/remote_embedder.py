"""Embeddings from any OpenAI-compatible endpoint."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import openai

from memory.models.embedder import EmbedderUnavailable, Vectors
from memory.models.endpoint import Endpoint

log = logging.getLogger(__name__)

TEXTS_PER_REQUEST = 32  # the most that many servers take
BYTES_PER_TEXT = 2000  # about 512 tokens of prose, and a full request stays under OpenAI's token limit
_SHORTEST_CUT = 250  # bytes; a server that refuses this much is not refusing its length
_NOTHING = "."
_FILLER = "a "
PASSAGE_TIMEOUT = openai.Timeout(60, connect=5)
QUERY_TIMEOUT = openai.Timeout(10, connect=5)  # someone is waiting for a reply


class _Refused(EmbedderUnavailable):
    """The server may take fewer texts, or shorter ones."""


class RemoteEmbedder:
    def __init__(self, base_url: str, model: str, api_key: str | None) -> None:
        self.name = model
        endpoint = Endpoint(base_url, api_key, model)
        self._client = endpoint.client()
        self._headers = endpoint.headers()
        self.batch_size = TEXTS_PER_REQUEST  # these two fall to what the server turns out to take
        self.longest = BYTES_PER_TEXT

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        rows: list[object] = []
        while batch := texts[len(rows) : len(rows) + self.batch_size]:
            try:
                rows += await self._embed(batch, query=query)
            except _Refused:
                if await self._takes(len(batch), query=query):
                    rows += await self._embed_in_parts(batch, query=query)
        return _unit_vectors(rows) if rows else np.empty((0, 0), dtype=np.float32)

    async def _embed(self, texts: Sequence[str], longest: int | None = None, *, query: bool) -> list[object]:
        batch = [_sendable(text, longest or self.longest) for text in texts]
        return _rows(await self._request(batch, query=query), expected=len(batch))

    async def _takes(self, count: int, *, query: bool) -> bool:
        """Whether the server takes so many harmless texts. If not, it is sent half as many from now on."""
        try:
            await self._embed([_NOTHING] * count, query=query)
        except _Refused:
            if count == 1:
                raise  # the fault is the server's
            self.batch_size = min(self.batch_size, count // 2)
            return False
        return True

    async def _embed_in_parts(self, texts: Sequence[str], *, query: bool) -> list[object]:
        """Embed texts of which the server refuses some, for their length or their words."""
        if len(texts) == 1:
            return await self._embed_refused(texts[0], query=query)
        rows = []
        for half in (texts[: len(texts) // 2], texts[len(texts) // 2 :]):
            try:
                rows += await self._embed(half, query=query)
            except _Refused:
                rows += await self._embed_in_parts(half, query=query)
        return rows

    async def _embed_refused(self, text: str, *, query: bool) -> list[object]:
        size = len(_sendable(text, self.longest).encode())
        while (size := size // 2) >= _SHORTEST_CUT:
            with suppress(_Refused):
                rows = await self._embed([text], size, query=query)
                try:  # it was the length only if any text so long is refused
                    await self._embed([_FILLER * 2 * size], 2 * size, query=query)
                except _Refused:
                    self.longest = size
                return rows
        log.warning("The embedding server refuses one text, which will be found by its words alone.")
        return await self._embed([_NOTHING], query=query)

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
            status = getattr(error, "status_code", None)
            # llama.cpp refuses a long text with a 500.
            is_refusal = status in (400, 403, 413, 422) or (status == 500 and "too large" in str(error))
            raise (_Refused if is_refusal else EmbedderUnavailable)(_explain(error)) from None
        return response.content


def _sendable(text: str, longest: int) -> str:
    start = text.strip()[:longest].encode(errors="replace")[:longest]
    return start.decode(errors="ignore") or _NOTHING  # an empty input is refused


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
