"""The settings, and where they are read from."""

from bot.settings.schema import About, Settings, reveal, variable

__all__ = ["About", "Settings", "reveal", "variable"]
