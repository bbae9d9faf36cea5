"""The chat commands, one to a file, each written once for every platform."""

from bot.commands.registry import COMMANDS, completed, keeps_its_place, menu, on_arrival, run

__all__ = ["COMMANDS", "completed", "keeps_its_place", "menu", "on_arrival", "run"]
