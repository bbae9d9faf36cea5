"""The prompt: all four layers within a budget, built without calling a chat model."""

from memory.context.builder import SMALLEST_ABLE_BUDGET, SMALLEST_BUDGET, Prompt, bare, build, smaller
from memory.context.request import PromptRequest

__all__ = [
    "SMALLEST_ABLE_BUDGET",
    "SMALLEST_BUDGET",
    "Prompt",
    "PromptRequest",
    "bare",
    "build",
    "smaller",
]
