"""mem0 with `infer=False` and its default store, Qdrant. Runs in an environment of its own.

It writes one JSON answer a line, in the order of the questions.
"""

import asyncio
import itertools
import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from benchmarks import common
from benchmarks.peers.base import Answer, Stored, stored
from memory.database import open_database
from memory.models.embedder import DEFAULT_EMBEDDING_MODEL
from memory.models.local_embedder import LocalEmbedder


def answers(data: Path, dataset: str, home: Path) -> Iterator[Answer]:
    embedder = LocalEmbedder(DEFAULT_EMBEDDING_MODEL)

    async def messages_of(person: str) -> list[Stored]:
        async with open_database(home) as database:
            return await stored(database.pool, embedder, [person])

    with asyncio.Runner() as runner:
        for person, cases in itertools.groupby(common.cases(data, dataset), lambda case: case.person):
            memory = _filled(
                home,
                runner.run(messages_of(person)),
                lambda query: runner.run(embedder.embed([query], query=True))[0].tolist(),
            )
            memory.search("Warm up in Paris.", filters={"user_id": person})
            for case in cases:
                started = time.perf_counter()
                found = memory.search(case.query, top_k=10, threshold=0, filters={"user_id": person})
                milliseconds = (time.perf_counter() - started) * 1000
                yield [each["metadata"]["key"] for each in found["results"]], milliseconds


def _filled(home: Path, messages: Sequence[Stored], embed_query: Callable[[str], Any]) -> Any:
    """A store for one person, so that others' messages don't slow their search."""
    from fastembed import SparseTextEmbedding
    from mem0 import Memory
    from qdrant_client import QdrantClient
    from spacy.lang.en import STOP_WORDS

    store = {"client": QdrantClient(":memory:"), "embedding_model_dims": 384}
    memory = Memory.from_config(
        {"vector_store": {"provider": "qdrant", "config": store}, "history_db_path": ":memory:"}
    )
    known = {text: vector.to_list() for _, _, text, vector in messages}
    memory.embedding_model = SimpleNamespace(
        embed=lambda text, action: known[text] if action == "add" else embed_query(text),
        embed_batch=lambda texts, action: list(map(embed_query, texts)),
    )
    # Its BM25 model is only a list of stop words, so spaCy's saves a download.
    memory.vector_store._bm25_encoder = SparseTextEmbedding(
        "Qdrant/bm25", specific_model_path=str(home), stopwords=STOP_WORDS
    )
    for person, key, text, _ in messages:
        memory.add(text, user_id=person, metadata={"key": key}, infer=False)
    return memory


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("dataset")
    options = parser.parse_args()
    # It builds a client for a chat model that it never calls here.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(options.home / "mem0"), OPENAI_API_KEY="unused")
    for answer in answers(options.data, options.dataset, options.home):
        print(json.dumps(answer))


if __name__ == "__main__":
    main()
