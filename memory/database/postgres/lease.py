"""One process's share in the server: the first one in starts it, and the last one out stops it."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from memory.database.postgres.cluster import DATABASE, SUPERUSER, prepare_cluster
from memory.database.postgres.locks import is_locked, locked, unlock
from memory.database.postgres.server import PORT, Server
from memory.database.postgres.socket_path import SocketPath
from memory.errors import KenangError

logger = logging.getLogger(__name__)


class Lease:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._exit_stack = ExitStack()

    @property
    def url(self) -> str:
        # Spelled out in full, so that PGPORT, PGSSLMODE and the like have no say.
        host = quote(str(self._socket.folder))
        return f"postgresql://{SUPERUSER}@/{DATABASE}?host={host}&port={PORT}&sslmode=disable"

    def acquire(self) -> None:
        """Start the server or adopt it. Call `release` afterwards, even if this fails."""
        self._home = _claim_home(self._home)
        data = self._home / "postgres"
        self._socket = SocketPath(data)
        self._exit_stack.callback(self._socket.close)
        self._server = Server(data, self._socket.folder)
        with self._exclusive_lock() as lock:
            prepare_cluster(data, lock=lock)
            self._exit_stack.enter_context(self._counted_as_client())
            self._server.ensure_running()

    def restart_if_down(self) -> None:
        self._socket.keep_fresh()
        if not self._server.is_listening():
            with self._exclusive_lock():
                self._server.ensure_running()
            logger.warning("The embedded database went down and has been started again.")

    def release(self) -> None:
        self._exit_stack.close()

    @contextmanager
    def _exclusive_lock(self) -> Iterator[int]:
        """Hold the lock that lets only one process at a time join, leave, start or stop."""
        with locked(self._home / "postgres.turn.lock") as lock:
            yield lock
            unlock(lock)

    @contextmanager
    def _counted_as_client(self) -> Iterator[None]:
        """Hold a shared lock while using the server. On leaving, stop it if nobody else holds one."""
        clients = self._home / "postgres.clients.lock"
        with locked(clients, shared=True) as shared_lock:
            yield
            with self._exclusive_lock():
                unlock(shared_lock)
                if not is_locked(clients):
                    self._server.stop()


def _claim_home(home: Path) -> Path:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except FileExistsError:
        raise KenangError(f"{home} is not a folder, so set KENANG_HOME to one.") from None
    if home.stat().st_uid != os.geteuid():
        raise KenangError(
            f"{home} belongs to another user, "
            "so run Kenang as that user or set KENANG_HOME to a folder of your own."
        )
    return home.resolve()
