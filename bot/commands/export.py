"""/export: the person's whole memory, as a file."""

import asyncio
import shlex
import tempfile
from pathlib import Path

from bot.commands.base import Answer, Request
from bot.messages import File
from bot.store import platforms
from bot.store.tables import TABLES
from memory.lifecycle import exports


async def send(request: Request) -> str | Answer:
    person, say = request.person, request.say
    command = f"kenang export . --person {shlex.quote(person.name)}"
    limit = await platforms.largest_file(request.pool, request.item.platform)
    if limit is None:
        return say("export.terminal", command=command)
    zone = request.zone
    with tempfile.TemporaryDirectory(prefix="kenang-") as folder:
        path = Path(folder, exports.file_name(person, request.now))
        try:
            await exports.write(request.pool, TABLES, person, path, now=request.now, zone=zone, limit=limit)
        except exports.TooLarge:
            return say("export.too_large", megabytes=limit // 10**6, command=command)
        return Answer(say("export.done"), file=File(path.name, await asyncio.to_thread(path.read_bytes)))
