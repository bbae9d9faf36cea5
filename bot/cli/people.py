"""`kenang people`."""

import sys
from datetime import timedelta

from bot.cli import console
from bot.cli.launch import CliContext
from bot.locales import Translator
from bot.platforms.terminal import printable
from bot.store import accounts, outbox
from memory import KenangError, archive, people, usage
from memory.database import leases
from memory.database.connection import transaction


async def list_people(cli: CliContext) -> None:
    everyone = await people.everyone(cli.pool)
    if not everyone:
        print("Nobody yet. Start with `kenang chat` or `kenang invite`.", file=sys.stderr)
    for person in everyone:
        size = await archive.size(cli.pool, person.id)
        print(printable(f"{Translator('en').name(person)}: {console.pluralize(size, 'message')}"))
        for account in await accounts.of_person(cli.pool, person.id):
            note = "  (blocks the bot)" if account.is_blocking else ""
            print(printable(f"  {account.handle}  {account.name}{note}"))
        if used := await usage.tokens(cli.pool, person.id, since=cli.clock() - timedelta(days=30)):
            print(
                "  Tokens in 30 days:",
                ", ".join(f"{count:,} for {purpose}" for purpose, count in used.items()),
            )


async def rename(cli: CliContext, name: str, new_name: str) -> None:
    person = await cli.person(name)
    await people.rename(cli.pool, person, new_name)
    print(f"{person.name} is now {people.checked_name(new_name)}.")


async def remove(cli: CliContext, name: str, yes: bool) -> None:
    person = await cli.person(name)
    what = f"{person.name} and their {await archive.size(cli.pool, person.id):,} messages"
    await console.require_consent(f"Erase {what} for good?", yes)
    attached = await accounts.of_person(cli.pool, person.id)
    await people.remove(cli.pool, person.id)
    print(f"Erased {what}.")
    for account in attached:
        _warn_if_allowed(cli, account)


async def detach(cli: CliContext, handle: str) -> None:
    platform, _, sender = handle.lower().partition(":")
    account = await accounts.find(cli.pool, platform.strip(), sender.strip())
    if account is None:
        raise KenangError(f"No account {handle} is attached to anyone: `kenang people` lists them.")
    async with transaction(cli.pool) as db:
        await leases.revoke(db, account.person_id)  # a reply that is being written must not reach it
        await accounts.detach(db, account)
        await outbox.discard(db, account.platform, account.address)
    print(f"Detached {account.handle}. The memory stays with its person.")
    _warn_if_allowed(cli, account)


def _warn_if_allowed(cli: CliContext, account: accounts.Account) -> None:
    if (account.platform, account.sender) in cli.settings.allow:
        print(f"{account.handle} can still start a new memory: take it out of KENANG_ALLOW.", file=sys.stderr)
