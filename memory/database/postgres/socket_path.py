"""A path by which clients can reach the socket, which always lies in the private data folder."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

LONGEST_FOLDER = 88  # a socket's path has at most 103 bytes on macOS, and its own name takes 15


class SocketPath:
    """The data folder itself if it will do, and otherwise a short link to it."""

    def __init__(self, data: Path) -> None:
        self.folder = data
        self._scratch: Path | None = None
        if not _can_be_host(str(data)):
            # Always a new folder, so never somebody else's. TMPDIR could itself be too long.
            self._scratch = Path(tempfile.mkdtemp(prefix="kenang-", dir="/tmp"))
            self.folder = self._scratch / "postgres"
            self.folder.symlink_to(data)

    def keep_fresh(self) -> None:
        """Touch the link, since systems clear /tmp of whatever has gone untouched for some days."""
        if self._scratch:
            with suppress(OSError):
                os.utime(self._scratch, follow_symlinks=False)
                os.utime(self.folder, follow_symlinks=False)

    def close(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)


def _can_be_host(folder: str) -> bool:
    # Drivers read a comma as a list of hosts, and some a colon as the start of a port.
    return folder.isascii() and len(folder) <= LONGEST_FOLDER and not {",", ":"} & set(folder)
