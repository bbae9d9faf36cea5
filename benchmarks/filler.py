"""Years of synthetic chat, to bury real conversations in.

A message is one or two sentences from real chats, sometimes with a made-up rare word. Its vectors are those
of the sentences, moved a little at random, since embedding a million messages for real takes hours.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from memory import Memory
from memory.archive import passages
from memory.learning import embeddings
from memory.models.embedder import Vectors
from memory.text import sentences

KEY = "filler"

_POOL = 10_000
_TWO_SENTENCES = 0.3
_NOISE = 0.6  # against a unit vector: two messages made of one sentence have a cosine of about 0.74
_THREAD = 30  # messages
_YEARS = timedelta(days=3650)


def sentence_pool(texts: Sequence[str]) -> list[str]:
    found = {each.strip() for text in texts for each in sentences(text) if 30 <= len(each.strip()) <= 140}
    return [str(each) for each in np.random.default_rng(1).permutation(sorted(found))[:_POOL]]


@dataclass(frozen=True)
class Filler:
    pool: Sequence[str]
    pool_vectors: Vectors
    size: int

    def _picks(self, number: int) -> tuple[list[int], np.random.Generator]:
        random = np.random.default_rng(number)
        return random.integers(len(self.pool), size=1 + (random.random() < _TWO_SENTENCES)).tolist(), random

    def write(self, path: Path, *, until: datetime, people: int = 1) -> None:
        with path.open("w", encoding="utf-8") as file:
            for number in range(self.size):
                picks, random = self._picks(number)
                rare = f"w{random.zipf(1.3) % 10**6:x}q " if random.random() < 0.5 else ""
                thread, turn = divmod(number, _THREAD)
                at = until - _YEARS * (1 - thread * _THREAD / self.size) + timedelta(seconds=20 * turn)
                message = {
                    "id": f"{KEY}{number}",
                    "thread": f"{KEY}{thread}",
                    "at": at.isoformat(),
                    "role": ("user", "assistant")[number % 2],
                    "text": rare + " ".join(self.pool[pick] for pick in picks),
                }
                if people > 1:
                    message["person"] = f"person {number * people // self.size}"
                print(json.dumps(message), file=file)

    async def store_vectors(self, memory: Memory) -> None:
        unembedded = "SELECT id, import_key, text FROM unembedded JOIN messages ON id = message_id LIMIT 5000"
        while rows := await memory.pool.fetch(unembedded):
            parts = [(id_, *each) for id_, key, text in rows for each in enumerate(self._vectors(key, text))]
            ids, numbers, vectors = zip(*parts, strict=True)
            await embeddings.store(memory.pool, memory.embedder.name, ids, numbers, np.array(vectors))

    def _vectors(self, key: str, text: str) -> Iterator[Vectors]:
        """As many as the real embedder would have been asked for."""
        picks, random = self._picks(int(key.removeprefix(KEY)))
        bases = [self.pool_vectors[picks].sum(axis=0), *self.pool_vectors[picks]]
        for part in range(len(passages.of_message(text, "user"))):
            base = bases[min(part, len(picks))]
            noise = random.standard_normal(len(base), dtype=np.float32) * (_NOISE / len(base) ** 0.5)
            moved = base / np.linalg.norm(base) + noise
            yield moved / np.linalg.norm(moved)
