"""`kenang people`."""

import sys
from datetime import timedelta

from bot.cli import console
from bot.cli.launch import Shell
from bot.locales import Translator
from bot.platforms.terminal import printable
from bot.store import accounts
from memory import KenangError, archive, people, usage
from memory.database import leases
from memory.database.connection import transaction


async def list_people(shell: Shell) -> None:
    everyone = await people.everyone(shell.pool)
    if not everyone:
        print("Nobody yet. Start with `kenang chat` or `kenang invite`.", file=sys.stderr)
    for person in everyone:
        size = await archive.size(shell.pool, person.id)
        print(printable(f"{Translator('en').name(person)}: {console.counted(size, 'message')}"))
        for account in await accounts.of_person(shell.pool, person.id):
            print(
                printable(f"  {account.handle}  {account.name}" + "  (blocks the bot)" * account.is_blocking)
            )
        if used := await usage.tokens(shell.pool, person.id, since=shell.clock() - timedelta(days=30)):
            print(
                "  Tokens in 30 days:",
                ", ".join(f"{count:,} for {purpose}" for purpose, count in used.items()),
            )


async def rename(shell: Shell, name: str, new_name: str) -> None:
    person = await shell.person(name)
    await people.rename(shell.pool, person, new_name)
    print(f"{person.name} is now {people.checked_name(new_name)}.")


async def remove(shell: Shell, name: str, yes: bool) -> None:
    person = await shell.person(name)
    what = f"{person.name} and their {await archive.size(shell.pool, person.id):,} messages"
    if not yes and not await console.agrees(f"Erase {what} for good?"):
        raise KenangError("Nothing was erased. Answer y, or pass --yes, to go ahead.")
    attached = await accounts.of_person(shell.pool, person.id)
    await people.remove(shell.pool, person.id)
    print(f"Erased {what}.")
    for account in attached:
        _warn_if_allowed(shell, account)


async def detach(shell: Shell, handle: str) -> None:
    platform, _, sender = handle.lower().partition(":")
    account = await accounts.find(shell.pool, platform.strip(), sender.strip())
    if account is None:
        raise KenangError(f"No account {handle} is attached to anyone: `kenang people` lists them.")
    async with transaction(shell.pool) as db:
        await leases.revoke(db, account.person_id)  # a reply that is being written must not reach it
        await accounts.detach(db, account)
        await db.execute(
            "DELETE FROM outbox WHERE (platform, address) = ($1, $2)", account.platform, account.address
        )
    print(f"Detached {account.handle}. The memory stays with its person.")
    _warn_if_allowed(shell, account)


def _warn_if_allowed(shell: Shell, account: accounts.Account) -> None:
    if (account.platform, account.sender) in shell.settings.allow:
        print(f"{account.handle} can still start a new memory: take it out of KENANG_ALLOW.", file=sys.stderr)
