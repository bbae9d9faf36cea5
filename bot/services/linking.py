"""Using a code: the steps shared by a stranger's first contact and a known account's /link."""

from datetime import datetime, timedelta

from bot.locales import Translator
from bot.store import accounts, codes, outbox
from bot.store.accounts import Account
from bot.store.outbox import Recipient
from bot.store.rate_limits import RateLimit
from memory import Person, people
from memory.archive import platform_name
from memory.database.connection import Connection

WRONG_GUESSES = RateLimit(name="wrong codes", allowance=5, window=timedelta(minutes=15))


async def check(
    db: Connection, platform: str, sender: str, code_digest: str, now: datetime, say: Translator
) -> Person | str:
    """Return the person whose memory a code opens, or else what to tell the sender. Guesses are limited."""
    if await WRONG_GUESSES.is_spent(db, platform, sender, now):
        return say("link.too_many", minutes=WRONG_GUESSES.window // timedelta(minutes=1))
    person_id = await codes.find_person_id(db, code_digest, now)
    if person_id and (person := await people.get(db, person_id)):
        return person
    await WRONG_GUESSES.take(db, platform, sender, now)
    return say("link.wrong")


async def tell_other_accounts(db: Connection, person: Person, account: Account, notice: str) -> None:
    text = Translator(person.language)(
        notice, platform=platform_name(account.platform), account=account.name, handle=account.handle
    )
    for other in await accounts.of_person(db, person.id):
        if other.id != account.id:
            await outbox.add(db, Recipient.of(other), text)
