"""The models that the settings ask for."""

from bot.models.in_use import Models
from bot.models.opening import (
    check_room,
    keeps_older_builtin,
    name,
    open_embedder,
    open_models,
    speaker,
    transcriber,
)

__all__ = [
    "Models",
    "check_room",
    "keeps_older_builtin",
    "name",
    "open_embedder",
    "open_models",
    "speaker",
    "transcriber",
]
