"""The chat model that runs on this machine, behind the same kind of endpoint as any other."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE

from memory.errors import KenangError
from memory.models.builtin_model import BUILTIN_MODEL, GGUF_FILE, USE_A_HOSTED_MODEL, check_room
from memory.models.child import python_command
from memory.models.endpoint import Endpoint

__all__ = ["builtin_server", "check_room"]


@asynccontextmanager
async def builtin_server(gguf: Path | None = None, *, context_tokens: int = 4096) -> AsyncIterator[Endpoint]:
    """Serves a GGUF file, or else the default model, on loopback for the length of the block."""
    await asyncio.to_thread(check_room, gguf)
    path = gguf or await BUILTIN_MODEL.prepare() / GGUF_FILE
    api_key = secrets.token_urlsafe(32)
    # An 8-bit attention cache saves the default model 750 MB, but not every architecture can use one.
    cache_type = "F16" if gguf else "Q8_0"
    server = await asyncio.create_subprocess_exec(
        *python_command("llama_server", str(path), str(context_tokens), cache_type),
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        # Threads that spin long for each other write ten times slower when anything else wants a core.
        env={"GOMP_SPINCOUNT": "3000", **os.environ},
        start_new_session=True,  # Ctrl-C is for Kenang, which may still want to finish a reply
    )
    assert server.stdin
    assert server.stdout
    try:
        server.stdin.write(f"{api_key}\n".encode())  # any user can read a command line
        address = (await server.stdout.readline()).decode().strip()
        if not address:
            remedy = "set KENANG_LLM_MODEL to another GGUF file" if gguf else f"delete {path.parent}"
            raise KenangError(
                f"llama.cpp could not load {path}, which is damaged, unsupported or too large for memory; "
                f"{remedy}, or {USE_A_HOSTED_MODEL}."
            )
        yield Endpoint(f"{address}/v1", api_key, gguf.stem if gguf else BUILTIN_MODEL.source)
    finally:
        server.stdin.close()
        with suppress(ProcessLookupError):
            server.kill()  # it has nothing to save
        await server.wait()
