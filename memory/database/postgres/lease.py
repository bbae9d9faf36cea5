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
        self._held = ExitStack()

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
        self._held.callback(self._socket.close)
        self._server = Server(data, self._socket.folder)
        with self._turn() as turn:
            prepare_cluster(data, lock=turn)
            self._held.enter_context(self._counted_as_client())
            self._server.ensure_running()

    def revive_server(self) -> None:
        self._socket.keep_fresh()
        if not self._server.is_listening():
            with self._turn():
                self._server.ensure_running()
            logger.warning("The embedded database went down and has been started again.")

    def release(self) -> None:
        self._held.close()

    @contextmanager
    def _turn(self) -> Iterator[int]:
        """Only one process at a time may join, leave, start or stop."""
        with locked(self._home / "postgres.turn.lock") as turn:
            yield turn
            unlock(turn)

    @contextmanager
    def _counted_as_client(self) -> Iterator[None]:
        clients = self._home / "postgres.clients.lock"
        with locked(clients, shared=True) as share:
            yield
            with self._turn():
                unlock(share)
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
