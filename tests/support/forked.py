"""The `kenang` command, forked from a process that has its libraries loaded, to start sooner.

A test of how the interpreter itself starts or ends needs a plain `Kenang`.
"""

import asyncio
import multiprocessing
import os
import signal
import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from bot.cli import main as command_line
from tests.support.command import Kenang

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


class ForkedKenang(Kenang):
    days_ahead = 0  # of its clock

    async def _spawn(self, arguments, env):
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = [
            _FORKS.Pipe(duplex=False) for _ in range(3)
        ]
        with stdin, stdout, stderr, to_stdin, from_stdout, from_stderr:
            child = _FORKS.Process(
                target=_main,
                args=(arguments, self.days_ahead, self.folder, env, (stdin, stdout, stderr)),
                daemon=True,
            )
            child.start()
            return _Process(
                child, await _writer(to_stdin), await _reader(from_stdout), await _reader(from_stderr)
            )


def _main(arguments, days_ahead, folder, env, pipes):
    for number, pipe in enumerate(pipes):
        with pipe:
            os.dup2(pipe.fileno(), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", buffering=1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["kenang", *arguments]
    sys.dont_write_bytecode = False
    if days_ahead:
        command_line.app(prog_name="kenang", obj=lambda: datetime.now(UTC) + timedelta(days=days_ahead))
    else:
        command_line.main()


async def _reader(pipe):
    reader, file = asyncio.StreamReader(), os.fdopen(os.dup(pipe.fileno()), "rb", 0)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), file)
    return reader


async def _writer(pipe):
    file = os.fdopen(os.dup(pipe.fileno()), "wb", 0)
    transport, _ = await asyncio.get_running_loop().connect_write_pipe(asyncio.Protocol, file)
    return transport


class _Process:
    """As much of asyncio's Process as the tests use."""

    def __init__(self, child, stdin, stdout, stderr):
        self._child = child
        self.stdin, self.stdout, self.stderr = stdin, stdout, stderr

    @property
    def returncode(self):
        return self._child.exitcode

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._child.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    async def wait(self):
        while self.returncode is None:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return self.returncode

    async def communicate(self, text=b""):
        self.stdin.write(text)
        self.stdin.close()
        out, err, _ = await asyncio.gather(self.stdout.read(), self.stderr.read(), self.wait())
        return out, err
