"""Giving the service account the least access that lets it run, without letting other users read."""

import errno
import os
import stat
import struct
import sys
from pathlib import Path

from memory.database.postgres.account import Account

READ, EXECUTE = 4, 1

# Linux keeps a POSIX ACL in an extended attribute. Writing it directly spares installing setfacl.
ACL_ATTRIBUTE = "system.posix_acl_access"
ACL_HEADER = struct.pack("<I", 2)
ACL_ENTRY = struct.Struct("<HHI")  # tag, permissions, id
OWNER, NAMED_USER, GROUP, NAMED_GROUP, MASK, OTHERS = 1, 2, 4, 8, 16, 32
NO_ID = 0xFFFFFFFF

Acl = dict[tuple[int, int], int]  # permissions by tag and id


def allow_traversal(folder: Path, account: Account) -> None:
    """Let the account pass through a folder and those above it, without listing them."""
    for step in (folder, *folder.parents):
        mode = step.stat().st_mode
        if not mode & stat.S_IXOTH and not _grant_by_acl(step, account, EXECUTE):
            step.chmod(mode | stat.S_IXOTH)


def allow_reading(tree: Path, account: Account) -> None:
    """Let the account use programs that were installed under a strict umask."""
    if not tree.exists():
        return
    for path in (tree, *tree.rglob("*")):
        status = path.stat()
        needed = READ | (EXECUTE if status.st_mode & stat.S_IXUSR else 0)
        if status.st_mode & needed != needed and not _grant_by_acl(path, account, needed):
            os.chown(path, -1, account.pw_gid)  # a group with no other member
            path.chmod(status.st_mode & ~stat.S_IRWXG | needed << 3)


def _grant_by_acl(path: Path, account: Account, permissions: int) -> bool:
    """Add an entry for the account alone. False if the file system has no ACLs."""
    if sys.platform != "linux":
        return False
    try:
        acl = _read_acl(path)
        entry = (NAMED_USER, account.pw_uid)
        mask = acl.get((MASK, NO_ID), acl[GROUP, NO_ID])
        if acl.get(entry, 0) & mask & permissions == permissions:
            return True
        # Widening the mask must not bring back what it was withholding from anyone else.
        for tag, identity in acl:
            if tag in (NAMED_USER, GROUP, NAMED_GROUP):
                acl[tag, identity] &= mask
        acl[entry] = acl.get(entry, 0) | permissions
        acl[MASK, NO_ID] = mask | permissions
        entries = (ACL_ENTRY.pack(tag, bits, identity) for (tag, identity), bits in sorted(acl.items()))
        os.setxattr(path, ACL_ATTRIBUTE, ACL_HEADER + b"".join(entries))
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return False
    return True


def _read_acl(path: Path) -> Acl:
    if sys.platform == "linux" and ACL_ATTRIBUTE in os.listxattr(path):
        entries = ACL_ENTRY.iter_unpack(os.getxattr(path, ACL_ATTRIBUTE)[len(ACL_HEADER) :])
        return {(tag, identity): bits for tag, bits, identity in entries}
    mode = path.stat().st_mode
    return {(OWNER, NO_ID): mode >> 6 & 7, (GROUP, NO_ID): mode >> 3 & 7, (OTHERS, NO_ID): mode & 7}
