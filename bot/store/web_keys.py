"""Sign-in links and the sessions that they begin. Only hashes are stored."""

import hashlib
import hmac
import secrets
from datetime import datetime, timedelta

from memory.database.connection import Db

LINK_MINUTES = 10
SESSION = timedelta(days=30)


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


async def issue(db: Db, person_id: int, now: datetime, *, is_link: bool) -> str:
    """Create the key of a sign-in link or of a session."""
    key = secrets.token_urlsafe(32)
    lifetime = timedelta(minutes=LINK_MINUTES) if is_link else SESSION
    await db.execute(
        "INSERT INTO web_keys (digest, person_id, is_link, expires_at) VALUES ($1, $2, $3, $4)",
        _digest(key),
        person_id,
        is_link,
        now + lifetime,
    )
    return key


async def find_person_id(db: Db, key: str, now: datetime, *, is_link: bool) -> int | None:
    person_id: int | None = await db.fetchval(
        "SELECT person_id FROM web_keys WHERE (digest, is_link) = ($1, $2) AND expires_at > $3",
        _digest(key),
        is_link,
        now,
    )
    return person_id


async def redeem_link(db: Db, link: str, now: datetime) -> str | None:
    """Exchange a sign-in link's key for a new session's. A link works once."""
    person_id = await db.fetchval(
        "DELETE FROM web_keys WHERE digest = $1 AND is_link AND expires_at > $2 RETURNING person_id",
        _digest(link),
        now,
    )
    return await issue(db, person_id, now, is_link=False) if person_id else None


async def sign_out_everywhere(db: Db, person_id: int) -> None:
    await db.execute("DELETE FROM web_keys WHERE person_id = $1", person_id)


def form_token(session: str) -> str:
    """The CSRF token for a session. Another site can make a browser send its cookie, but cannot read it."""
    return hmac.new(session.encode(errors="replace"), b"form", "sha256").hexdigest()
