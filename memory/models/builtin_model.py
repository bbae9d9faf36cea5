"""Which chat model is built in, and whether this machine has room for it."""

from pathlib import Path

from memory import machine
from memory.errors import KenangError
from memory.models.cache import CachedModel

USE_A_HOSTED_MODEL = "set KENANG_LLM_BASE_URL, KENANG_LLM_API_KEY and KENANG_LLM_MODEL to use a hosted model"

BUILTIN_MODEL = CachedModel(
    source="HuggingFaceTB/SmolLM2-1.7B-Instruct",
    converter="gguf_conversion",
    version="1",
    advice=f"try again, or {USE_A_HOSTED_MODEL}",
)
GGUF_FILE = "model.gguf"

GB = 10**9
DOWNLOAD_BYTES = 3_430_000_000
CONVERTED_BYTES = 1_830_000_000
RUNNING_BYTES = 3_200_000_000  # the weights, both slots' attention caches, and the prompt cache
LEAST_OVERHEAD_BYTES = GB // 2  # what any other model takes beyond its file


def check_room(gguf: Path | None) -> None:
    """Raises KenangError unless this file, or with None the default model, can be had and run here."""
    needed = _gguf_size(gguf) + LEAST_OVERHEAD_BYTES if gguf else RUNNING_BYTES
    if (available := machine.available_memory()) < needed:
        raise _no_room(needed, "of memory", available)
    if gguf is None and not BUILTIN_MODEL.folder.is_dir():
        _check_disk()


def _gguf_size(gguf: Path) -> int:
    try:
        with gguf.open("rb") as file:
            if file.read(4) == b"GGUF":
                return gguf.stat().st_size
        problem = "is not a GGUF file"
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    raise KenangError(f"{gguf} {problem}; set KENANG_LLM_MODEL to the path of a GGUF model, or unset it.")


def _check_disk() -> None:
    from huggingface_hub import constants, try_to_load_from_cache

    hub = Path(constants.HF_HUB_CACHE)
    downloaded = isinstance(try_to_load_from_cache(BUILTIN_MODEL.source, "model.safetensors", hub), str)
    abandoned = sum(file.stat().st_size for file in BUILTIN_MODEL.draft.glob("*"))  # deleted before use
    downloads, models = machine.nearest_existing(hub), machine.nearest_existing(BUILTIN_MODEL.folder)
    if downloads.stat().st_dev == models.stat().st_dev:
        downloads = models

    needs = {models: CONVERTED_BYTES - abandoned}
    if not downloaded:
        needs[downloads] = needs.get(downloads, 0) + DOWNLOAD_BYTES
    for folder, needed in needs.items():
        if (free := machine.free_disk(folder)) < needed:
            raise _no_room(needed, f"of disk space in {folder}", free)


def _no_room(needed: int, what: str, available: int) -> KenangError:
    return KenangError(
        f"The built-in chat model needs {needed / GB:.1f} GB {what} and only {available / GB:.1f} GB "
        f"is available; free some, or {USE_A_HOSTED_MODEL}."
    )
