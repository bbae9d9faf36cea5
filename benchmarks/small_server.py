"""The memory that a first run, an import and backups take together, with a hosted model."""

import asyncio
import itertools
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import big_import, common
from tests.fakes.model import FakeModel
from tests.fakes.telegram import FakeTelegram
from tests.support.command import Kenang


def _in_use(home: Path) -> dict[str, int]:
    """Proportional set sizes, which count a shared page once."""
    processes = set(psutil.Process().children(recursive=True))
    with suppress(OSError, ValueError, IndexError, psutil.Error):  # Postgres leaves its parent
        [pid_file] = (home / "postgres").rglob("postmaster.pid")
        server = psutil.Process(int(pid_file.read_text().split()[0]))
        processes |= {server, *server.children()}
    used = {"Kenang": 0, "Postgres": 0}
    for process in processes:
        with suppress(psutil.Error):
            used["Postgres" if process.name() == "postgres" else "Kenang"] += process.memory_full_info().pss
    return used


async def measure(home: Path, export: Path, seconds: int) -> list[tuple[str, ...]]:
    samples: list[dict[str, int]] = []

    async def watch() -> None:
        while True:
            samples.append(await asyncio.to_thread(_in_use, home))
            await asyncio.sleep(0.2)

    def peak(phase: str) -> tuple[str, ...]:
        most = max(samples, key=lambda each: sum(each.values()))
        samples.clear()
        return phase, *(f"{each / 10**6:,.0f} MB" for each in (*most.values(), sum(most.values())))

    empty = {"XDG_CACHE_HOME": str(home / "cache"), "HF_HOME": str(home / "cache/hub")}
    async with FakeTelegram() as telegram, FakeModel() as model:
        kenang = Kenang(home, KENANG_HOME=str(home), KENANG_ALLOW="telegram:1=me", **model.env, **empty)
        watching, started = asyncio.create_task(watch()), time.monotonic()
        async with kenang.running(telegram):
            await telegram.user(1).ask("Hello")
            rows = [peak(f"From nothing to a first reply, in {time.monotonic() - started:.0f} s")]
            importing, deadline = await kenang.start("import", export), time.monotonic() + seconds
            output = asyncio.create_task(importing.communicate(b""))
            for backups in itertools.count(1):  # noqa: B007
                await telegram.user(1).ask("What did I say about my trip?")
                Path((await kenang.ok("backup", home / "backup.zip")).strip()).unlink()  # noqa: ASYNC240
                if output.done() or time.monotonic() > deadline:
                    break
            assert not importing.returncode, output.result()
            with suppress(ProcessLookupError):
                importing.terminate()
            await output
            rows.append(peak(f"{seconds} s of importing and embedding, with {backups} replies and backups"))
        watching.cancel()
    return rows


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=150)
    options = parser.parse_args()
    export = big_import.prepare(options.data, home := options.home.absolute(), options.megabytes)
    rows = asyncio.run(measure(home, export, options.seconds))
    common.print_table(["Peak", "Kenang", "Postgres", "Together"], rows)


if __name__ == "__main__":
    main()
