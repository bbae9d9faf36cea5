"""The chat model that runs on this machine, behind the same kind of endpoint as any other."""

import asyncio
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from memory.errors import KenangError
from memory.models.builtin_model import GGUF_FILE, USE_A_HOSTED_MODEL, BuiltinModel, check_room
from memory.models.child import python_command
from memory.models.endpoint import Endpoint

__all__ = ["builtin_server", "check_room"]

log = logging.getLogger(__name__)

RESTART_SECONDS = 5


@asynccontextmanager
async def builtin_server(
    model: BuiltinModel | Path, *, context_tokens: int = 4096
) -> AsyncIterator[Endpoint]:
    """Serves a built-in model, or any GGUF file, on loopback for the length of the block."""
    await asyncio.to_thread(check_room, model)
    if isinstance(model, Path):
        path, name = model, model.stem
    else:
        path, name = await model.cached.prepare() / GGUF_FILE, model.source
    server = _Server(path, context_tokens, is_built_in=isinstance(model, BuiltinModel))
    try:
        address = await server.start()
        supervisor = asyncio.create_task(server.keep_running())
        try:
            yield Endpoint(f"{address}/v1", server.api_key, name)
        finally:
            supervisor.cancel()
            await asyncio.wait([supervisor])
    finally:
        await server.stop()


class _Server:
    def __init__(self, path: Path, context_tokens: int, *, is_built_in: bool) -> None:
        self.api_key = secrets.token_urlsafe(32)
        self._path = path
        self._context_tokens = context_tokens
        self._is_built_in = is_built_in
        self._port = "0"  # any, and then the same one again
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> str:
        # An 8-bit attention cache saves 250 to 750 MB, but not every architecture can use one.
        cache_type = "Q8_0" if self._is_built_in else "F16"
        process = self._process = await asyncio.create_subprocess_exec(
            *python_command(
                "llama_server", str(self._path), str(self._context_tokens), cache_type, self._port
            ),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            # Threads that spin long for each other write ten times slower when anything else wants a core.
            env={"GOMP_SPINCOUNT": "3000", **os.environ},
            start_new_session=True,  # Ctrl-C is for Kenang, which may still want to finish a reply
        )
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{self.api_key}\n".encode())  # any user can read a command line
        if not (address := (await process.stdout.readline()).decode().strip()):
            remedy = (
                f"delete {self._path.parent}"
                if self._is_built_in
                else "set KENANG_LLM_MODEL to another GGUF file"
            )
            raise KenangError(
                f"llama.cpp could not load {self._path}, which is damaged, unsupported or too large for "
                f"memory; {remedy}, or {USE_A_HOSTED_MODEL}."
            )
        self._port = address.rpartition(":")[2]
        return address

    async def keep_running(self) -> None:
        """Restart the server when it dies. As the largest process, it is killed first if memory runs out."""
        while self._process:
            await self._process.wait()
            await self.stop()
            log.warning("The built-in model has stopped, and is being started again.")
            await asyncio.sleep(RESTART_SECONDS)
            with suppress(KenangError):
                await self.start()

    async def stop(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()
            with suppress(ProcessLookupError):
                self._process.kill()  # it has nothing to save
            await self._process.wait()
