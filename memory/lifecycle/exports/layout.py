"""What an export holds. docs/formats.md describes it, and a change to it needs a new VERSION."""

from collections.abc import Mapping
from dataclasses import dataclass, field

VERSION = 1
MANIFEST = "kenang-export.json"
MESSAGES = "messages.jsonl"
THREADS = "threads.jsonl"
OWN_KEY = "kenang:"  # starts the name of a message or a thread that was not imported


@dataclass(frozen=True, kw_only=True)
class Table:
    """One JSON Lines file, with a row on each line. A file comes after those that it refers to."""

    name: str
    fields: str
    refers: Mapping[str, str] = field(default_factory=dict)  # the table whose ids a field holds
    needs: tuple[str, ...] = ()  # a row is left out if one of these leads to nothing
    # With a message's id, a row is as new as that message. Otherwise, these fields say which row it is.
    key: str = ""
    words: tuple[str, ...] = ()  # the fields that its search terms are made of

    @property
    def file(self) -> str:
        return f"{self.name}.jsonl"

    @property
    def columns(self) -> list[str]:
        return self.fields.split()


_FACT = "type subject subject_key attribute value value_key first_day last_day quote"
_OF_MESSAGE = {"message_id": "messages"}
_OF_PROJECT = {"project_id": "projects"}
TABLES = (
    Table(name="earlier_texts", fields="message_id edited_at text", refers=_OF_MESSAGE),
    Table(
        name="claims",
        fields=f"id {_FACT} confidence said_at platform valid_from valid_until ending "
        "expires_at rank is_tidy",
        key="subject_key attribute value_key valid_from",
        words=("subject", "attribute", "value", "quote"),
    ),
    Table(
        name="statements",
        fields=f"id message_id accepted_id claim_id at effect {_FACT} is_kept",
        refers=_OF_MESSAGE | {"accepted_id": "messages", "claim_id": "claims"},
        needs=("accepted_id",),
        key="at effect subject_key attribute value_key",
    ),
    Table(
        name="lessons",
        fields="id mistake rule is_instruction replaced_by pinned dropped_at is_kept is_tidy",
        refers={"replaced_by": "lessons"},
        key="rule",
        words=("rule",),
    ),
    Table(
        name="lesson_sources",
        fields="lesson_id message_id mistake_id at importance quote",
        refers=_OF_MESSAGE | {"lesson_id": "lessons", "mistake_id": "messages"},
        needs=("lesson_id",),
    ),
    Table(name="readings", fields="message_id at feelings topic casual", refers=_OF_MESSAGE),
    Table(name="unlearned", fields="message_id at lane", refers=_OF_MESSAGE),
    Table(name="tombstones", fields="at of_text of_import_key", key="at of_text"),
    Table(name="projects", fields="id name entered_at", key="name"),
    Table(
        name="pins",
        fields="id project_id text",
        refers=_OF_PROJECT,
        needs=("project_id",),
        key="project_id text",
    ),
    Table(name="documents", fields="id project_id name at", refers=_OF_PROJECT, key="at"),
    Table(
        name="passages",
        fields="id document_id number page text",
        refers={"document_id": "documents"},
        needs=("document_id",),
        key="document_id number",
        words=("text",),
    ),
    Table(
        name="reminders",
        fields="id text set_at due_at repeat every weekdays starts",
        key="set_at starts text",
    ),
    Table(
        name="traces",
        fields="reply_id lesson_ids claim_ids channels recalled_ids recent_ids passage_ids",
        refers={
            "passage_ids": "passages",
            "reply_id": "messages",
            "lesson_ids": "lessons",
            "claim_ids": "claims",
            "recalled_ids": "messages",
            "recent_ids": "messages",
        },
    ),
    Table(name="token_use", fields="at purpose model read written", key="at purpose"),
)

# The rest of a person's tables. A test holds all of these against the schema.
WRITTEN_APART = ("messages", "threads", "media", "state")
LEFT_OUT = (
    "vectors", "unembedded", "term_counts", "archive_sizes", "leases", "private_talks", "private_messages",
)  # fmt: skip
