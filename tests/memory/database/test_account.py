"""Making the system user, with a stand-in for useradd so that no real one is made."""

import os
from concurrent.futures import ThreadPoolExecutor

from memory.database.postgres import account


def test_first_starts_take_turns_at_useradd_and_say_so_if_it_makes_no_user(tmp_path, monkeypatch):
    useradd = tmp_path / "useradd"
    useradd.write_text('#!/bin/sh\necho began >> "$0.log"\nsleep 0.2\necho ended >> "$0.log"\n')
    useradd.chmod(0o700)
    monkeypatch.setattr(account, "SYSTEM_PATH", str(tmp_path))
    monkeypatch.setattr(account, "NAME", "kenang-never-made")
    monkeypatch.setattr(os, "geteuid", lambda: 0)

    with ThreadPoolExecutor() as threads:
        starts = [threads.submit(account.service_account) for _ in range(2)]

    assert (tmp_path / "useradd.log").read_text().split() == ["began", "ended", "began", "ended"]
    assert all("kenang-never-made could not be created" in str(each.exception()) for each in starts)
