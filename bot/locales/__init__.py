"""Everything that the bot itself says. A language is one TOML file in this folder."""

from bot.locales.translator import FALLBACK, Voice, catalogues, supported

__all__ = ["FALLBACK", "Voice", "catalogues", "supported"]
