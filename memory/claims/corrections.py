"""What has been corrected or struck out, so that no text in a prompt gives it as true."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from memory import prompts
from memory.claims import roles
from memory.database.query import Query, Rows
from memory.text.words import Words

_LATEST = 50
_REPLY = timedelta(minutes=5)  # after its source, in which an ambiguous value is taken to be the same
_PHRASES = prompts.table("context")["corrections"]


@dataclass(frozen=True, kw_only=True)
class Correction:
    old: str
    note: str
    at: datetime
    claim_id: int | None
    said_at: datetime
    source_ids: Sequence[int]  # the messages that stated it
    rightful_ids: Sequence[int]  # and those that state another fact with that value, which holds
    is_ambiguous: bool  # it is a bare number, or somebody rightly has that name

    @cached_property
    def words(self) -> Words:
        return Words.of(self.old)

    def may_be_meant(self, at: datetime) -> bool:
        """By a text of this time that has the old value."""
        return (
            self.said_at <= at <= min(self.said_at + _REPLY, self.at) if self.is_ambiguous else at <= self.at
        )


def found_in(
    corrections: Iterable[Correction], text: str, at: datetime, message_id: int | None = None
) -> list[Correction]:
    """Those that bear on a text that was written at some time."""
    return [
        each
        for each in corrections
        if message_id in each.source_ids
        or (each.may_be_meant(at) and message_id not in each.rightful_ids and each.words.are_in(text))
    ]


def notes(found: Iterable[Correction]) -> str:
    """What to put after such a text."""
    return "".join(f" {note}" for note in dict.fromkeys(each.note for each in found))


def latest_query(person_id: int) -> Query[list[Correction]]:
    return Query(
        f"""
        WITH struck AS MATERIALIZED ((
            SELECT id, ending AS kind, value AS old, value_key, valid_until AS at, said_at,
                subject || ', ' || attribute AS about,
                ARRAY(SELECT message_id FROM statements WHERE claim_id = claim.id AND quote <> '') AS sources
            FROM claims claim WHERE person_id = $1 AND ending IN ('wrong', 'retired') AND NOT EXISTS (
                SELECT FROM claims WHERE ending IS NULL AND (person_id, subject_key, attribute, value)
                    = ($1, claim.subject_key, claim.attribute, claim.value)
            )
            ORDER BY valid_until DESC LIMIT {_LATEST}
        ) UNION ALL (
            SELECT NULL, 'renamed', subject, NULL, at, at, name, '{{}}'
            FROM statements JOIN entities USING (person_id)
            WHERE person_id = $1 AND effect = 'names' AND key = subject_key AND subject <> name
            ORDER BY at DESC LIMIT {_LATEST}
        )), rightful AS MATERIALIZED (
            SELECT claim.value_key, array_agg(message_id) AS ids
            FROM claims claim JOIN statements ON claim_id = claim.id
            WHERE claim.person_id = $1 AND ending IS NULL AND message_id IS NOT NULL
                AND claim.value_key IN (SELECT value_key FROM struck WHERE NOT value_key ^@ '@')
                AND EXISTS (SELECT FROM struck)
            GROUP BY 1
        )
        SELECT struck.*, ids AS rightful_ids,
            EXISTS (SELECT FROM entities WHERE (person_id, lower(name)) = ($1, lower(old))) AS is_taken
        FROM struck LEFT JOIN rightful USING (value_key)
        """,
        person_id,
        read=_read,
    )


def _read(rows: Rows) -> list[Correction]:
    return [
        Correction(
            old=row["old"],
            note=_PHRASES[row["kind"]].format(about=row["about"], old=row["old"]),
            at=row["at"],
            claim_id=row["id"],
            said_at=row["said_at"],
            source_ids=row["sources"],
            rightful_ids=row["rightful_ids"] or (),
            is_ambiguous=row["is_taken"] or not any(map(str.isalpha, row["old"])),
        )
        for row in rows
        if not roles.alone_in(row["old"])  # "my dog" was no mistake, though he has a name now
    ]
