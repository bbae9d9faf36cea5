"""Bringing past conversations into the archive. Imported messages are never answered.

`sources` finds the files and `formats` picks a reader for each, which yields `entries` for `storing`.
"""

from memory.lifecycle.importers.importing import Options, import_path, is_export, origin_of

__all__ = ["Options", "import_path", "is_export", "origin_of"]
