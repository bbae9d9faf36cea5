"""`kenang invite`."""

from datetime import datetime, timedelta

from bot.cli.launch import CliContext
from bot.locales import Translator
from bot.store import accounts, codes, platforms
from memory import KenangError, Person, people
from memory.database.connection import Db

HOURS = 24


async def new_code(db: Db, person: Person, now: datetime) -> str:
    return await codes.issue(db, person.id, now + timedelta(hours=HOURS))


async def invite(cli: CliContext, name: str | None) -> None:
    person = await cli.person(name if name is not None else people.OWNER, create=True)
    if name is None and await accounts.of_person(cli.pool, person.id):
        raise KenangError(
            "The owner already has an account, so say whose memory the code should open: "
            "--person NAME for somebody else, or --person me for another account of your own."
        )
    code = await new_code(cli.pool, person, cli.clock())
    print(code)
    whose = Translator("en").name(person)
    print(f"This code opens the whole memory of {whose}. It works once, for {HOURS} hours.")
    print(f"In a direct message to the bot, send: /link {code}")
    if username := await platforms.username(cli.pool, "telegram"):
        print(f"Or, on Telegram, open: https://t.me/{username}?start={code}")
