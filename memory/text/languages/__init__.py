"""What memory knows of each language. A language is one TOML file in this folder; en.toml explains it."""

from memory.text.languages.catalog import (
    Language,
    all_of,
    cue,
    detect,
    glossary,
    known,
    of_words,
    spellings,
)

__all__ = [
    "Language",
    "all_of",
    "cue",
    "detect",
    "glossary",
    "known",
    "of_words",
    "spellings",
]
