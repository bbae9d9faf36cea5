"""The Discord adapter."""

from bot.platforms.discord.adapter import Discord

__all__ = ["Discord"]
