"""A running server: its platforms, its worker and its schedules."""

from bot.server.serving import connect, run

__all__ = ["connect", "run"]
