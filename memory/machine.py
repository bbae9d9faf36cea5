"""How much memory and disk this process may still take."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.absolute().parents) if os.access(folder, os.F_OK))


def free_disk(folder: Path) -> int:
    return shutil.disk_usage(nearest_existing(folder)).free


def available_memory() -> int:
    return max(0, min([psutil.virtual_memory().available, *_cgroup_headroom()]))


def _cgroup_headroom() -> Iterator[int]:
    """What each limit on this process leaves. Inside a container, psutil sees only the host's memory."""
    try:
        memberships = [line.split(":", 2) for line in OWN_CGROUPS.read_text().splitlines()]
    except OSError:
        return  # not Linux
    for _, controllers, path in memberships:
        if not controllers:
            root, limit, usage, total = CGROUP_ROOT, "memory.max", "memory.current", ""
        elif "memory" in controllers.split(","):  # version 1
            root, limit, usage = CGROUP_ROOT / "memory", "memory.limit_in_bytes", "memory.usage_in_bytes"
            total = "total_"
        else:
            continue
        own = Path(path.lstrip("/"))
        for group in (root / level for level in (own, *own.parents)):
            try:
                unused = int((group / limit).read_text()) - int((group / usage).read_text())
                stat = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
            except (OSError, ValueError):
                continue  # no limit at this level
            # Cached files count as used, but are dropped when memory is wanted.
            yield unused + sum(int(stat.get(f"{total}{kind}_file", 0)) for kind in ("active", "inactive"))
