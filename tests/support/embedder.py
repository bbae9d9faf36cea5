"""The real embedder, which works out each vector once for all the tests."""

import numpy as np

from memory.models.local_embedder import LocalEmbedder


class CachingEmbedder:
    def __init__(self, model):
        self.name = model
        self.uncached = LocalEmbedder(model)
        self._vectors = {}

    async def embed(self, texts, *, query=False):
        new = [text for text in dict.fromkeys(texts) if (text, query) not in self._vectors]
        vectors = await self.uncached.embed(new, query=query)
        self._vectors.update(((text, query), vector) for text, vector in zip(new, vectors, strict=True))
        return np.stack([self._vectors[text, query] for text in texts]) if texts else vectors
