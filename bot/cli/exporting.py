"""`kenang export`."""

from pathlib import Path

from bot.cli import console
from bot.cli.launch import CliContext
from bot.store.tables import TABLES
from memory.lifecycle import exports


async def export(cli: CliContext, path: Path, name: str) -> None:
    person, now = await cli.person(name), cli.clock()
    target = console.new_file(path, exports.file_name(person, now))
    await exports.write(cli.pool, TABLES, person, target, now=now, zone=person.zone(cli.settings.timezone))
    print(target)
