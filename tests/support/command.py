"""The real `kenang` command, in a process of its own."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE


@dataclass
class Outcome:
    status: int | None = None
    out: str = ""
    err: str = ""


class Kenang:
    def __init__(self, folder, **env):
        self.folder = folder
        self.program = Path(sys.executable).with_name("kenang")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("KENANG_")}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start compiles the source again
        self.env = (
            inherited
            | {
                "KENANG_HOME": str(folder / "home"),
                "KENANG_TIMEZONE": "Asia/Jakarta",
                "KENANG_BURST_SECONDS": "0",
                "KENANG_WEB_PORT": str(free_port()),
            }
            | env
        )

    async def start(self, *arguments, **env):
        return await self._spawn(list(map(str, arguments)), self.env | env)

    async def _spawn(self, arguments, env):
        return await asyncio.create_subprocess_exec(
            self.program, *arguments, cwd=self.folder, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE
        )

    async def __call__(self, *arguments, stdin="", seconds=120, **env):
        process = await self.start(*arguments, **env)
        try:
            out, err = await asyncio.wait_for(process.communicate(stdin.encode()), seconds)
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
        return Outcome(process.returncode, out.decode(), err.decode())

    async def ok(self, *arguments, **options):
        outcome = await self(*arguments, **options)
        assert outcome.status == 0, outcome.err
        return outcome.out

    @asynccontextmanager
    async def running(self, *chats, stop=signal.SIGTERM):
        """`kenang run`, listening on these chat services. Its outcome is filled in when the block ends."""
        process = await self.start(
            "run", **{name: value for chat in chats for name, value in chat.env.items()}
        )
        output = asyncio.create_task(process.communicate(b""))
        outcome = Outcome()
        try:
            for chat in chats:
                await chat.connected()
            yield outcome
        finally:
            with suppress(ProcessLookupError):
                process.send_signal(stop)
            out, err = await asyncio.wait_for(output, 30)
            outcome.status, outcome.out, outcome.err = process.returncode, out.decode(), err.decode()
            print(outcome.err, file=sys.stderr)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
