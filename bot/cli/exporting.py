"""`kenang export`."""

from pathlib import Path

from bot.cli import console
from bot.cli.launch import Shell
from memory.lifecycle import exports


async def export(shell: Shell, path: Path, name: str) -> None:
    person, now = await shell.person(name), shell.clock()
    target = console.new_file(path, exports.file_name(person, now))
    await exports.write(shell.pool, person, target, now=now, zone=person.zone(shell.settings.timezone))
    print(target)
