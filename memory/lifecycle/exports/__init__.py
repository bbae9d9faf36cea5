"""One person's whole memory as a zip. The registry says what is in it; `importers.kenang` reads it."""

from memory.lifecycle.exports.writing import TooLarge, file_name, write

__all__ = ["TooLarge", "file_name", "write"]
