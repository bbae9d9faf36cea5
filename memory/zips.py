"""Writing a zip that appears whole or not at all, and that only its owner can read."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory.errors import KenangError


@contextmanager
def create_atomically(path: Path, *, what: str, hint: str = "") -> Iterator[zipfile.ZipFile]:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                with zipfile.ZipFile(
                    file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise KenangError(
            f"The {what} could not be written in {path.parent} ({error.strerror}): "
            f"free some space, or choose another folder{hint}."
        ) from None
