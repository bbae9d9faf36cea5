"""Everything that the bot itself says. A language is one TOML file in this folder."""

from bot.locales.translator import FALLBACK, Translator, catalogues, supported

__all__ = ["FALLBACK", "Translator", "catalogues", "supported"]
