"""The real built-in model, with no setting at all. The user and the dog are fictional."""

import json
from datetime import UTC, datetime

import pytest

from tests.support.command import Kenang


@pytest.mark.slow
@pytest.mark.timeout(3900)
async def test_it_answers_from_memory_after_a_restart(tmp_path):
    kenang = Kenang(tmp_path)
    told = await kenang.ok("chat", stdin="My dog is called Bimo.\n/memory\n", seconds=3000)
    assert "Bimo" in told.partition("What I know about you")[2]

    # Far more than the recent window holds.
    now = datetime.now(UTC).isoformat()
    chatter = [("user", "The bus was late again."), ("assistant", "That sounds annoying.")] * 20
    lines = [json.dumps({"at": now, "role": role, "text": text}) for role, text in chatter]
    (tmp_path / "chatter.jsonl").write_text("\n".join(lines))
    await kenang.ok("import", "chatter.jsonl")

    assert "Bimo" in await kenang.ok("chat", stdin="What is my dog called?\n", seconds=600)
