"""The names in an export. docs/formats.md describes the format, and a change to it needs a new VERSION."""

VERSION = 3
MANIFEST = "kenang-export.json"
MESSAGES = "messages.jsonl"
THREADS = "threads.jsonl"
OWN_KEY = "kenang:"  # starts the name of a message or a thread that was not imported


def file_of(table: str) -> str:
    return f"{table}.jsonl"
