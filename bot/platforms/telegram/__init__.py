"""The Telegram adapter."""

from bot.platforms.telegram.adapter import Telegram

__all__ = ["Telegram"]
