"""The steps of setup. Each answer is tried at once, and saved only if it works."""

import os
from collections.abc import Mapping
from functools import partial

from bot.cli import console
from bot.cli.setup import model, platforms, systemd
from bot.cli.setup.interview import Interview, current, save, validate
from bot.settings import sources, values
from memory.archive import platform_name
from memory.clock import system_clock


async def setup(flags: Mapping[str, str | None], writes_unit: bool) -> None:
    given = {name: value for name, value in flags.items() if value is not None}
    interview = Interview(given, is_interactive=not given and not writes_unit)

    interview.explain(f"Enter takes what is in [brackets]. You can run this again.\n\nModel\n{model.MENU}")
    await interview.step(model.choose, *model.FLAGS)
    for name, steps in platforms.STEPS.items():
        interview.explain(f"\n{platform_name(name)}\n{steps}")
        await interview.step(partial(platforms.choose, name), f"{name}_token")
    interview.explain("\nTime zone")
    await interview.step(_choose_zone, "timezone")

    settings = sources.load()
    print(f"\nThe settings are in {sources.home_file()}.")
    program = "uv run kenang" if "UV_RUN_RECURSION_DEPTH" in os.environ else "kenang"
    if not settings.platforms:
        if writes_unit:
            print("No platform is on, so there is nothing for systemd to run.")
        else:
            print("No platform is on.")
        print(f"To chat in the terminal: {program} chat")
        return
    await platforms.pair_owner(settings)
    if interview.is_interactive and systemd.is_present():
        writes_unit = await console.confirm("\nWrite a systemd unit, which keeps Kenang running?")
    if writes_unit:
        systemd.write(settings.home)
    else:
        print(f"\nTo start the bot, or start it again with these settings: {program} run")


async def _choose_zone(interview: Interview) -> None:
    default = current("timezone") or values.machine_zone().key
    answer = await interview.answer("timezone", "Yours, such as Asia/Jakarta or WITA", default)
    zone = validate({"timezone": answer}).timezone
    save({"timezone": zone.key}, f"{zone.key}, where it is {system_clock().astimezone(zone):%H:%M} now.")
