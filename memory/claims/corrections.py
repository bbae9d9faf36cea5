"""What has been corrected or struck out, so that no text in a prompt gives it as true."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from memory import prompts
from memory.claims import roles
from memory.database.query import Query, Rows
from memory.text.words import Words

_LATEST = 50
_PHRASES = prompts.table("context")["corrections"]


@dataclass(frozen=True, kw_only=True)
class Correction:
    old: str  # the value, or nothing if somebody rightly has that name
    note: str
    at: datetime
    claim_id: int | None
    source_ids: Sequence[int]  # the messages that stated it

    @cached_property
    def words(self) -> Words:
        return Words.of(self.old)


def found_in(
    corrections: Iterable[Correction], text: str, at: datetime, message_id: int | None = None
) -> list[Correction]:
    """Those that bear on a text that was written at some time."""
    return [
        each
        for each in corrections
        if message_id in each.source_ids or (at <= each.at and each.words.are_in(text))
    ]


def notes(found: Iterable[Correction]) -> str:
    """What to put after such a text."""
    return "".join(f" {note}" for note in dict.fromkeys(each.note for each in found))


def latest_query(person_id: int) -> Query[list[Correction]]:
    return Query(
        f"""
        SELECT *, EXISTS (SELECT FROM entities WHERE (person_id, lower(name)) = ($1, lower(old))) AS is_taken
        FROM ((
            SELECT id, ending AS kind, value AS old, valid_until AS at,
                concat(nullif(subject, 'user') || ', ', attribute) AS about,
                ARRAY(SELECT message_id FROM statements WHERE claim_id = claim.id AND quote <> '') AS sources
            FROM claims claim WHERE person_id = $1 AND ending IN ('wrong', 'retired') AND NOT EXISTS (
                SELECT FROM claims WHERE ending IS NULL AND (person_id, subject_key, attribute, value)
                    = ($1, claim.subject_key, claim.attribute, claim.value)
            )
            ORDER BY valid_until DESC LIMIT {_LATEST}
        ) UNION ALL (
            SELECT NULL, 'renamed', subject, at, name, '{{}}' FROM statements JOIN entities USING (person_id)
            WHERE person_id = $1 AND effect = 'names' AND key = subject_key AND subject <> name
            ORDER BY at DESC LIMIT {_LATEST}
        )) struck
        """,
        person_id,
        read=_read,
    )


def _read(rows: Rows) -> list[Correction]:
    return [
        Correction(
            old="" if row["is_taken"] else row["old"],
            note=_PHRASES[row["kind"]].format(about=row["about"], old=row["old"]),
            at=row["at"],
            claim_id=row["id"],
            source_ids=row["sources"],
        )
        for row in rows
        if not roles.alone_in(row["old"])  # "my dog" was no mistake, though he has a name now
    ]
