"""What the rest of memory needs from an embedding model."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from memory.errors import KenangError

Vectors = NDArray[np.float32]

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class EmbedderUnavailable(KenangError):
    """The embedding model gave no usable answer."""


class Embedder(Protocol):
    name: str  # vectors are comparable only under one name

    async def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        """One row of unit length for each text, or EmbedderUnavailable. Reads only a long text's start."""
