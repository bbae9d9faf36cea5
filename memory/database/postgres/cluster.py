"""The data folder: made whole or not at all, of the pinned version, and private."""

import os
import shutil
import sys
from pathlib import Path

from memory.database.postgres.account import service_account
from memory.database.postgres.programs import MAJOR_VERSION, run
from memory.errors import KenangError

DATABASE = "kenang"
SUPERUSER = "kenang"

# The text search parser still asks the C library what a letter is; under plain C, so is every emoji.
CHARACTER_TYPES = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"

INITDB_OPTIONS = (
    f"--username={SUPERUSER}",
    "--encoding=UTF8",
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    "--locale=C",
    f"--lc-ctype={CHARACTER_TYPES}",
    "--auth-local=trust",  # the socket is in the data folder: whoever reaches it can read the files anyway
    "--auth-host=reject",
    "--no-instructions",
)
SINGLE_USER_OPTIONS = ("--single", "--exit_on_error=on", "template1")


def prepare_cluster(data: Path, *, lock: int) -> None:
    """Create the cluster if there is none, and check that it is one that we can run."""
    if data.exists():
        _make_private(data)
    if not data.exists() or not any(data.iterdir()):
        _create(data, lock)
    _check_version(data)


def _create(data: Path, lock: int) -> None:
    draft = data.with_suffix(".draft")
    if draft.exists():
        shutil.rmtree(draft)
    draft.mkdir(mode=0o700)
    try:
        _make_private(draft)
        # If we are killed, these keep the lock, so nobody starts a new draft under their feet.
        run("initdb", draft, *INITDB_OPTIONS, lock=lock)
        create_database = f"CREATE DATABASE {DATABASE}\n"
        run("postgres", draft, *SINGLE_USER_OPTIONS, lock=lock, script=create_database)
        draft.rename(data)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _check_version(data: Path) -> None:
    try:
        version = (data / "PG_VERSION").read_text(errors="replace").strip()
    except FileNotFoundError:
        raise KenangError(
            f"{data} holds something other than a database, so move it away or set KENANG_HOME elsewhere."
        ) from None
    if version != MAJOR_VERSION:
        raise KenangError(
            f"{data} was made by Postgres {version} but Kenang embeds Postgres {MAJOR_VERSION}, "
            f"so serve it with Postgres {version} and set KENANG_DATABASE_URL, or set KENANG_HOME elsewhere."
        )


def _make_private(data: Path) -> None:
    account = service_account()
    owner = data.stat().st_uid
    if account and owner != account.pw_uid:
        # A restored backup has other owners. The folder goes last, so an interrupted handover resumes.
        for path in (*data.rglob("*"), data.resolve()):
            os.lchown(path, account.pw_uid, account.pw_gid)
    elif not account and owner != os.geteuid():
        raise KenangError(
            f"{data} belongs to another user, so take it over with chown -R or set KENANG_HOME elsewhere."
        )
    data.chmod(0o700)
