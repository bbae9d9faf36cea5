"""The prompt: all four layers within a budget, built without calling a chat model."""

from memory.context.builder import SMALLEST_BUDGET, Prompt, bare, build

__all__ = ["SMALLEST_BUDGET", "Prompt", "bare", "build"]
