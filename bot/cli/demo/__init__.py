"""`kenang demo`'s fictional data."""

from bot.cli.demo.year import ZONE, fill

__all__ = ["ZONE", "fill"]
