"""Embeddings computed on this machine, with CTranslate2."""

import asyncio
import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from memory.errors import KenangError
from memory.models.cache import CachedModel
from memory.models.embedder import EmbedderUnavailable, Vectors
from memory.models.encoder_recipe import Recipe, load_tokenizer

PASSAGE_THREADS = min(os.cpu_count() or 1, 4)
TOKENS_PER_BATCH = 256  # larger batches are no faster on a CPU, and take more memory
VECTORS_KEPT = 1024
CHARACTERS_PER_TOKEN = 16  # generous: a text is cut to this before it is tokenized


class LocalEmbedder:
    """A sentence encoder, by hub name or folder. The constructor blocks, and on first use downloads.

    Queries have a thread of their own, so a person's turn never queues behind an import.
    """

    def __init__(self, model: str) -> None:
        import ctranslate2

        self.name = model
        folder = _cached(model).prepare_blocking()
        try:
            self._recipe = Recipe.load(folder)
            self._tokenize = load_tokenizer(folder, self._recipe.max_tokens)
            self._encoder = ctranslate2.Encoder(
                str(folder), compute_type="int8", inter_threads=PASSAGE_THREADS + 1, intra_threads=1
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise KenangError(
                f"The cached copy of KENANG_EMBEDDING_MODEL cannot be loaded; delete {folder} to remake it."
            ) from error
        # A message is wanted twice within moments: as the query for its turn, and for the archive.
        self._recent: OrderedDict[tuple[int, ...], Vectors] = OrderedDict()
        self._query_thread = ThreadPoolExecutor(1, "embed-query")
        self._passage_threads = ThreadPoolExecutor(PASSAGE_THREADS, "embed-passage")

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        loop = asyncio.get_running_loop()
        threads = self._query_thread if query else self._passage_threads
        prefix = self._recipe.query_prefix if query else self._recipe.passage_prefix
        tokens = await loop.run_in_executor(threads, lambda: [self._tokens(prefix, text) for text in texts])
        vectors = np.empty((len(texts), self._recipe.dimensions), dtype=np.float32)
        new = {}
        for row, ids in enumerate(tokens):
            if (known := self._recent.pop(tuple(ids), None)) is not None:
                vectors[row] = known
            else:
                new[row] = ids
        # Padding shifts the last digits of a vector, so each query goes alone.
        batches = _batches(new, budget=0 if query else TOKENS_PER_BATCH)

        async def drain() -> None:
            # One batch at a time for each thread, so that concurrent calls take turns.
            for rows in batches:
                vectors[rows] = await loop.run_in_executor(threads, self._encode, [tokens[i] for i in rows])

        await asyncio.gather(*(drain() for _ in range(PASSAGE_THREADS)))
        self._recent.update((tuple(ids), vectors[row].copy()) for row, ids in new.items())
        while len(self._recent) > VECTORS_KEPT:
            self._recent.popitem(last=False)
        return vectors

    def _tokens(self, prefix: str, text: str) -> list[int]:
        start = prefix + text.lstrip()[: self._recipe.max_tokens * CHARACTERS_PER_TOKEN]
        start = start.encode(errors="replace").decode()  # tokenizers refuse lone surrogates
        return self._tokenize(start.lower() if self._recipe.lowercase else start)

    def _encode(self, batch: list[list[int]]) -> Vectors:
        try:
            states = np.asarray(self._encoder.forward_batch(batch).last_hidden_state)
        except (RuntimeError, ValueError, MemoryError) as error:
            raise EmbedderUnavailable(
                f"The embedding model failed ({type(error).__name__}); check KENANG_EMBEDDING_MODEL."
            ) from error
        if self._recipe.pooling == "cls":
            pooled = states[:, 0]
        else:
            pooled = np.stack([row[: len(ids)].mean(axis=0) for row, ids in zip(states, batch, strict=True)])
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), dtype=np.float32)


def _batches(tokens: Mapping[int, list[int]], *, budget: int) -> Iterator[list[int]]:
    """Indexes of texts of similar length, as many at a time as fit the budget once padded."""
    order = sorted(tokens, key=lambda index: len(tokens[index]), reverse=True)
    start = 0
    while start < len(order):
        size = max(1, budget // len(tokens[order[start]]))
        yield order[start : start + size]
        start += size


def _cached(model: str) -> CachedModel:
    source, version = model, "1"
    if (folder := Path(os.path.expanduser(model))).is_dir():  # noqa: PTH111  (Path's raises on a bad ~name)
        source = str(folder.resolve())
        version += str([file.stat().st_mtime_ns for file in sorted(folder.glob("*.safetensors"))])
    return CachedModel(
        source=source,
        converter="encoder_conversion",
        version=version,
        advice="fix that, or set KENANG_EMBEDDING_MODEL to another sentence-transformers model",
    )
