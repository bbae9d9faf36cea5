"""`kenang web` and `kenang demo`."""

import asyncio
import os
import socket
import sys
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path

from bot.cli import demo as demo_data
from bot.cli.launch import CliContext, tune_gc
from bot.services import web_address
from bot.settings import Settings
from bot.store import web_keys
from bot.web import site
from bot.web.context import Site
from memory import Memory, Person
from memory.clock import system_clock
from memory.database import open_database


async def web(cli: CliContext, name: str) -> None:
    person = await cli.person(name)
    async with cli.memory() as memory:
        try:
            await _serve(Site(memory=memory, settings=cli.settings), person, opens_browser=False)
        except site.PortTaken:
            await _print_link(memory, cli.settings, person)
            print("Its port is in use, most likely by `kenang run`, which serves the page.", file=sys.stderr)


async def demo(opens_browser: bool) -> None:
    """Serve the page on fictional data in a temporary home.

    It uses none of the real settings, so it can touch no real memory and reach no model's server.
    """
    with tempfile.TemporaryDirectory(prefix="kenang-demo-") as home, socket.socket() as reserved_port:
        reserved_port.bind(("127.0.0.1", 0))
        settings = Settings(home=Path(home), web_port=reserved_port.getsockname()[1], timezone=demo_data.ZONE)
        print("Making up a year. Everyone in it is fictional, and nothing is kept.", file=sys.stderr)
        async with (
            open_database(settings.home) as database,
            CliContext(settings=settings, database=database, clock=system_clock).memory() as memory,
        ):
            person = await demo_data.fill(memory)
            reserved_port.close()
            await _serve(
                Site(memory=memory, settings=settings, is_demo=True), person, opens_browser=opens_browser
            )


async def _serve(served: Site, person: Person, *, opens_browser: bool) -> None:
    async with site.listening(served):
        tune_gc()
        link = await _print_link(served.memory, served.settings, person)
        print("Ctrl-C stops the page.", file=sys.stderr)
        has_display = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if opens_browser and has_display:
            await asyncio.to_thread(webbrowser.open, link)
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()


async def _print_link(memory: Memory, settings: Settings, person: Person) -> str:
    link = await web_address.sign_in_link(memory.pool, settings, person.id, memory.clock())
    print(link, flush=True)
    print(
        f"That link opens the memory of {person.name}, once, within {web_keys.LINK_MINUTES} minutes.",
        file=sys.stderr,
    )
    if not settings.web_url:
        port = web_address.port(settings)
        print(f"From another machine, first run: ssh -L {port}:127.0.0.1:{port} USER@SERVER", file=sys.stderr)
    return link
