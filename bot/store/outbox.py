"""Replies and notices that are committed and not yet delivered."""

import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from asyncpg import Record

from bot.messages import Button, File, Incoming, Outgoing
from bot.store import buttons
from bot.store.accounts import Account
from bot.store.buttons import Choices
from memory.database import waits
from memory.database.connection import Db
from memory.database.query import Query, first
from memory.text import storable

_FIRST_RETRY = timedelta(seconds=1)
_LONGEST_RETRY = timedelta(minutes=1)
_IS_DUE = waits.is_over("due_at", "wait")
_LANGUAGE = "(SELECT coalesce(fixed_language, language) FROM people WHERE id = person_id) AS language"
_IS_UNSPOKEN = "(is_spoken AND file IS NULL)"  # which holds up nothing behind it


@dataclass(frozen=True, kw_only=True)
class Recipient:
    person_id: int | None  # a stranger is nobody
    platform: str
    address: str
    answers: str | None = None  # the id of the Incoming that is being answered

    @classmethod
    def of(cls, account: Account) -> Self:
        return cls(person_id=account.person_id, platform=account.platform, address=account.address)

    @classmethod
    def answering(cls, incoming: Incoming, person_id: int | None = None) -> Self:
        return cls(
            person_id=person_id, platform=incoming.platform, address=incoming.address, answers=incoming.id
        )


@dataclass(frozen=True, kw_only=True)
class OutboxItem:
    id: int
    content: Outgoing
    pieces_sent: int
    failures: int
    language: str | None
    is_spoken: bool


async def add(
    db: Db,
    to: Recipient,
    text: str,
    *,
    markdown: bool = False,
    is_error: bool = False,
    picture: bytes | None = None,
    file: File | None = None,
    choices: Choices = (),
) -> None:
    key = await add_query(to, text, markdown=markdown, is_error=is_error, picture=picture, file=file).run(db)
    if choices and to.person_id:
        await buttons.add(db, to.person_id, key, choices)


def add_query(
    to: Recipient,
    text: str,
    *,
    markdown: bool = False,
    is_error: bool = False,
    is_spoken: bool = False,
    picture: bytes | None = None,
    file: File | None = None,
) -> Query[str]:
    """Queue a message, wake the process that sends to its platform, and give its key."""
    return Query(
        """
        INSERT INTO outbox (
            person_id, platform, address, answers, text, markdown, is_error, picture, file_name, file,
            is_spoken
        )
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING key, pg_notify($12, address)::text
        """,
        to.person_id,
        to.platform,
        to.address,
        to.answers,
        storable(text),
        markdown,
        is_error,
        picture,
        file.name if file else None,
        file.content if file else None,
        is_spoken,
        (speech_channel if is_spoken else channel)(to.platform),
        read=first("key"),
    )


def channel(platform: str) -> str:
    """Where the one process that sends to a platform hears of new messages."""
    return f"outbox {platform}"


async def claim_next(db: Db, platform: str, address: str, now: datetime) -> OutboxItem | None:
    """The oldest message for an address, marked as tried. While it waits for a retry, so do all behind it."""
    row = await db.fetchrow(
        f"""
        UPDATE outbox SET tried_at = coalesce(outbox.tried_at, $3)
        FROM (
            SELECT id, tried_at FROM outbox WHERE platform = $1 AND address = $2 AND NOT {_IS_UNSPOKEN}
            ORDER BY id LIMIT 1
        ) oldest
        WHERE outbox.id = oldest.id AND {_IS_DUE}
        RETURNING outbox.id, pieces_sent, failures, address, key, text, markdown, answers, is_error, picture,
            file_name, file, oldest.tried_at, is_spoken,
            {_LANGUAGE},
            ARRAY(
                SELECT (line, label, buttons.key) FROM buttons WHERE outbox_key = outbox.key
                ORDER BY buttons.key COLLATE "C"
            ) AS buttons
        """,
        platform,
        address,
        now,
    )
    if row is None:
        return None
    fields = dict(row)
    own = {name: fields.pop(name) for name in ("id", "pieces_sent", "failures", "language", "is_spoken")}
    name, content = fields.pop("file_name"), fields.pop("file")
    fields["buttons"] = tuple(
        tuple(Button(label, key) for _, label, key in line)
        for _, line in itertools.groupby(fields["buttons"], lambda each: each[0])
    )
    file, voice = File(name, content) if name else None, content if own["is_spoken"] else None
    return OutboxItem(**own, content=Outgoing(**fields, file=file, voice=voice))


async def mark_progress(db: Db, item: OutboxItem, pieces_sent: int) -> None:
    await db.execute(
        "UPDATE outbox SET pieces_sent = $2, failures = 0, tried_at = NULL WHERE id = $1",
        item.id,
        pieces_sent,
    )


async def replace_with_error(db: Db, item_id: int, text: str) -> None:
    await db.execute(
        """
        UPDATE outbox
        SET (text, is_error, markdown, picture, file_name, file, pieces_sent, failures, tried_at, key)
            = ($2, true, false, NULL, NULL, NULL, 0, 0, NULL, DEFAULT),
            is_spoken = false
        WHERE id = $1
        """,
        item_id,
        text,
    )


async def remove(db: Db, item_id: int) -> bool:
    """Remove an item, and return whether another may be waiting behind it."""
    return (
        await db.fetchval(
            """
            DELETE FROM outbox sent WHERE id = $1 RETURNING EXISTS (
                SELECT FROM outbox WHERE (platform, address) = (sent.platform, sent.address) AND id <> $1
            )
            """,
            item_id,
        )
        is not False
    )


async def retry_later(db: Db, item: OutboxItem, seconds: float | None) -> None:
    """Put an item off by a wait that doubles, or for as long as the platform asked.

    A wait that was asked for counts as no failure, and means that the message did not arrive.
    """
    doubled = min(_FIRST_RETRY * 2 ** min(item.failures, 20), _LONGEST_RETRY)
    await db.execute(
        """
        UPDATE outbox SET failures = failures + (NOT $3)::integer, wait = $2, due_at = now() + $2,
            tried_at = CASE WHEN NOT $3 THEN tried_at END
        WHERE id = $1
        """,
        item.id,
        doubled if seconds is None else timedelta(seconds=seconds),
        seconds is not None,
    )


async def count_stuck(db: Db, overdue: timedelta) -> int:
    """How many messages to people are in a chat whose sends keep failing, or are long overdue."""
    query = """
        SELECT count(*) FROM outbox WHERE person_id IS NOT NULL AND (platform, address) IN (
            SELECT platform, address FROM outbox
            WHERE platform <> 'terminal' AND (failures > 1 OR wait > $1 OR due_at < now() - $1::interval)
        )
    """
    return await db.fetchval(query, overdue) or 0


async def addresses_due(db: Db, platform: str) -> list[str]:
    query = f"SELECT DISTINCT address FROM outbox WHERE platform = $1 AND {_IS_DUE} AND NOT {_IS_UNSPOKEN}"
    return [row[0] for row in await db.fetch(query, platform)]


async def addresses(db: Db, platform: str) -> set[str]:
    """Every address on a platform that has something unsent, whoever it belongs to."""
    rows = await db.fetch("SELECT DISTINCT address FROM outbox WHERE platform = $1", platform)
    return {row["address"] for row in rows}


async def discard(db: Db, platform: str, address: str) -> None:
    """Drop everything that is unsent for a chat, and its topics."""
    query = "DELETE FROM outbox WHERE platform = $1 AND split_part(address, '/', 1) = $2"
    await db.execute(query, platform, address)


def speech_channel(platform: str) -> str:
    return f"speech {platform}"


async def addresses_to_speak(db: Db, platform: str) -> list[str]:
    query = f"SELECT DISTINCT address FROM outbox WHERE platform = $1 AND {_IS_UNSPOKEN}"
    return [row[0] for row in await db.fetch(query, platform)]


async def claim_unspoken(db: Db, platform: str, address: str) -> Record | None:
    """The oldest reply that has no sound yet, with how many `failures` it had before this try."""
    return await db.fetchrow(
        f"""
        UPDATE outbox SET failures = failures + 1
        WHERE id = (SELECT min(id) FROM outbox WHERE platform = $1 AND address = $2 AND {_IS_UNSPOKEN})
        RETURNING id, text, failures - 1 AS failures, {_LANGUAGE}
        """,
        platform,
        address,
    )


async def add_sound(db: Db, platform: str, item_id: int, sound: bytes) -> None:
    query = "UPDATE outbox SET (file, failures) = ($2, 0) WHERE id = $1 RETURNING pg_notify($3, address)"
    await db.execute(query, item_id, sound, channel(platform))


async def discard_spoken(db: Db, person_id: int) -> bool:
    """Drop a person's unsent voice notes, and say whether there were any."""
    query = "DELETE FROM outbox WHERE person_id = $1 AND is_spoken RETURNING true"
    return bool(await db.fetchval(query, person_id))
