"""A systemd unit. It is written to the home folder, and the owner enables it."""

import os
import shlex
import sys
from pathlib import Path

from bot.settings import sources, variable

_UNIT = """\
[Unit]
Description=Kenang
Wants=network-online.target
After=network-online.target

[Service]
ExecStart={python} -P -m bot run
WorkingDirectory={folder}
Environment={home}
Restart=always
RestartSec=10
# Kenang finishes its work, and then stops its own Postgres.
KillMode=mixed

[Install]
WantedBy={target}
"""


def is_present() -> bool:
    return Path("/run/systemd/system").is_dir()


def write(home: Path) -> None:
    is_root, path = os.geteuid() == 0, home / "kenang.service"
    folder = Path.cwd() if Path(".env").is_file() else home
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.write_text(
        _UNIT.format(
            python=_quoted(sys.executable),
            folder=str(folder).replace("%", "%%"),
            home=_quoted(f"KENANG_HOME={home}"),
            target="multi-user.target" if is_root else "default.target",
        ),
        "utf-8",
    )
    print("\nTo start Kenang now and at every boot:")
    print(f"  systemctl{'' if is_root else ' --user'} enable --now {shlex.quote(str(path))}")
    if not is_root:
        print("  loginctl enable-linger")
    if unseen := sorted(map(variable, sources.in_environment().keys() - {"home"})):
        print(f"! The service won't see this shell's {', '.join(unseen)}: put them in {sources.home_file()}.")


def _quoted(word: str) -> str:
    return '"{}"'.format(word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%"))
