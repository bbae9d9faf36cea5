"""The tools that a chat model may call before it replies."""

from bot.pipeline.tools.loop import MOST_STEPS, with_tools

__all__ = ["MOST_STEPS", "with_tools"]
