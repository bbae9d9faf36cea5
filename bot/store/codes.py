"""Single-use codes that attach an account to a person. `kenang invite` and /link both issue these."""

import hashlib
import re
import secrets
from datetime import datetime

from memory.database.connection import Db

_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"  # Crockford's: no letters that pass for digits
_GROUPS = 4  # of four characters: 80 bits
_LOOKALIKES = str.maketrans("OIL", "011")
_CODE = f"[{_ALPHABET}]{{4}}(?:-[{_ALPHABET}]{{4}}){{{_GROUPS - 1}}}"
# Sixteen digits with no letter are a card number.
_BARE_CODE = re.compile(rf"\s*(?!(?:[0-9]{{4}}-?){{4}})({_CODE})\s*", re.IGNORECASE)
_IN_INVITATION = re.compile(rf"(?:/link\s+|\?start=)({_CODE})\b", re.IGNORECASE)


def as_command(text: str) -> str | None:
    """`/link CODE`, if the text is a bare code or a pasted invitation. A live code must never be archived."""
    found = _BARE_CODE.fullmatch(text) or _IN_INVITATION.search(text)
    return f"/link {found[1]}" if found else None


def digest(code: str) -> str:
    """Hash a code, ignoring case, dashes and look-alike letters."""
    plain = re.sub(r"[^0-9A-Z]", "", code.upper()).translate(_LOOKALIKES)
    return hashlib.sha256(plain.encode()).hexdigest()


async def issue(db: Db, person_id: int, expires_at: datetime) -> str:
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(_GROUPS))
    await db.execute(
        "INSERT INTO link_codes (digest, person_id, expires_at) VALUES ($1, $2, $3)",
        digest(code),
        person_id,
        expires_at,
    )
    return code


async def find_person_id(db: Db, code_digest: str, now: datetime) -> int | None:
    """Whose memory an unexpired code opens. Its row is locked, so that two accounts cannot both redeem it."""
    person_id: int | None = await db.fetchval(
        "SELECT person_id FROM link_codes WHERE digest = $1 AND expires_at > $2 FOR UPDATE", code_digest, now
    )
    return person_id


async def redeem(db: Db, code_digest: str) -> None:
    """Delete a code that has been used."""
    await db.execute("DELETE FROM link_codes WHERE digest = $1", code_digest)


async def revoke_all(db: Db, person_id: int) -> None:
    await db.execute("DELETE FROM link_codes WHERE person_id = $1", person_id)
