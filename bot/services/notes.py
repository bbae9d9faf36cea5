"""What may be kept as a fact in the person's own words."""

from bot.locales import Translator
from memory.archive import private
from memory.claims import edits
from memory.database.connection import Db
from memory.text import sensitive


async def why_refused(db: Db, person_id: int, text: str, say: Translator) -> str | None:
    """Why this cannot be kept as a fact, if it cannot."""
    if len(text) > edits.LONGEST:
        return say("notice.too_long_to_note", limit=edits.LONGEST)
    if sensitive.is_secret(text):
        return say("remember.secret")
    return say("remember.private") if await private.open_talk(db, person_id) else None
