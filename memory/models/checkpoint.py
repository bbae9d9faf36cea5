"""A model as it was published: fetching its files, and reading its weights a piece at a time."""

import errno
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

from memory.models.cache import ConversionFailed

WEIGHTS_FILE = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
SHARDS = "model-*.safetensors"
ROWS_PER_BLOCK = 4096

Step = TypeVar("Step")


def fetch(source: str, files: Sequence[str]) -> Path:
    """The folder that holds those of `files` that the model has, downloaded if `source` is a hub name."""
    if Path(source).is_dir():
        return Path(source)
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        return Path(snapshot_download(source, allow_patterns=list(files)))
    except (HFValidationError, RepositoryNotFoundError) as error:
        raise ConversionFailed("it is neither a folder nor a public model on Hugging Face") from error
    except Exception as error:  # the hub client lets its transports' own errors through
        if isinstance(error, OSError) and error.errno in _LOCAL_FAULTS:
            raise
        raise ConversionFailed(f"the download from Hugging Face failed ({type(error).__name__})") from error


_LOCAL_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


def read_json(path: Path, *, optional: bool = False) -> Any:
    if path.is_file():
        return json.loads(path.read_bytes())
    if optional:
        return {}
    raise ConversionFailed(f"it has no {path.name}")


def with_progress(steps: Sequence[Step]) -> Iterable[Step]:
    console = Console(stderr=True)
    return track(steps, "Converting", console=console, disable=not console.is_terminal)


class Weights:
    """Reads tensors. The file is mapped anew for each read, or every page touched would stay resident."""

    def __init__(self, folder: Path) -> None:
        shards = read_json(folder / SHARD_INDEX, optional=True).get("weight_map", {}).values()
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._paths: dict[str, Path] = {}
        for path in (folder / name for name in sorted(set(shards)) or [WEIGHTS_FILE]):
            if not path.is_file():
                raise ConversionFailed(f"it has no {path.name}")
            with safe_open(path, "numpy") as file:
                names = file.keys()
                self.shapes |= {name: tuple(file.get_slice(name).get_shape()) for name in names}
                self._paths |= dict.fromkeys(names, path)

    def read(self, name: str) -> NDArray[np.float32]:
        with safe_open(self._paths[name], "numpy") as file:
            return np.asarray(file.get_tensor(name), dtype=np.float32)

    def blocks(self, name: str) -> Iterator[NDArray[np.float32]]:
        """Read a matrix, some rows at a time."""
        rows = self.shapes[name][0]
        for start in range(0, rows, ROWS_PER_BLOCK):
            with safe_open(self._paths[name], "numpy") as file:
                block = file.get_slice(name)[start : min(start + ROWS_PER_BLOCK, rows)]
            yield np.asarray(block, dtype=np.float32)
