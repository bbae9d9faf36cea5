"""The system user that runs Postgres when Kenang runs as root, which Postgres refuses to be."""

import fcntl
import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from memory.errors import KenangError

NAME = "kenang-postgres"
SYSTEM_PATH = "/usr/sbin:/sbin:/usr/bin:/bin"  # cron and plain su leave sbin out of PATH

Account = pwd.struct_passwd


def service_account() -> Account | None:
    """The user to run Postgres as, made if missing, or None if our own will do."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        return pwd.getpwnam(NAME)
    _add_user()
    try:
        return pwd.getpwnam(NAME)
    except KeyError:
        raise KenangError(
            f"Postgres cannot run as root and the system user {NAME} could not be created, "
            "so run Kenang as an ordinary user or set KENANG_DATABASE_URL."
        ) from None


def _add_user() -> None:
    if not (useradd := shutil.which("useradd", path=SYSTEM_PATH)):
        return
    no_login = shutil.which("nologin", path=SYSTEM_PATH) or "/bin/false"
    options = ["--system", "--user-group", "--no-create-home", "--home-dir=/nonexistent"]
    # Of two useradds at once, the second gives the first one's user a new id. So they take turns,
    # by a lock on the one file that every home has in common.
    with Path(useradd).open("rb") as program:
        fcntl.flock(program, fcntl.LOCK_EX)
        # Failing is fine if another process has just made the same user.
        subprocess.run([useradd, *options, f"--shell={no_login}", NAME], capture_output=True, check=False)
