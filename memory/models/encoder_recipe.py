"""How an encoder expects to be fed and read: saved beside its converted weights."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

SENTENCEPIECE_FILE = "sentencepiece.bpe.model"
TOKENIZER_FILE = "tokenizer.json"
RECIPE_FILE = "recipe.json"

Tokenize = Callable[[str], list[int]]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    dimensions: int
    max_tokens: int  # counting the start and end markers
    pooling: Literal["mean", "cls"]
    lowercase: bool
    query_prefix: str
    passage_prefix: str

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / RECIPE_FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / RECIPE_FILE).write_text(json.dumps(asdict(self)))


def load_tokenizer(folder: Path, max_tokens: int) -> Tokenize:
    if (folder / SENTENCEPIECE_FILE).exists():
        return _sentencepiece(folder / SENTENCEPIECE_FILE, max_tokens)

    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    return lambda text: list(tokenizer.encode(text).ids)


def _sentencepiece(path: Path, max_tokens: int) -> Tokenize:
    """Gives the ids that `tokenizers` would, in some 280 MB less for a multilingual vocabulary."""
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_file=str(path))
    start, end, unknown = 0, 2, 3  # XLM-RoBERTa's own markers, which push every piece up by one

    def tokenize(text: str) -> list[int]:
        pieces = processor.encode(text)[: max_tokens - 2]
        return [start, *(piece + 1 if piece else unknown for piece in pieces), end]

    return tokenize
