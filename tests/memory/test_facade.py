import re
import subprocess
import sys
from pathlib import Path

import pytest

from memory import KenangError


def test_the_example_in_the_manual_runs(tmp_path, embedder):
    page = (Path(__file__).parents[2] / "docs/stability.md").read_text()
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=tmp_path, text=True)
    assert printed == "My dog is called Bimo.\n"


async def test_misuse_is_explained_and_learning_says_whether_it_worked(memory, me, model, chat_model):
    said = await memory.add(me, "user", "My dog is called Bimo.")
    with pytest.raises(KenangError, match="one of user, assistant, other"):
        await memory.add(me, "system", "Be brief.")
    for asked, tokens in (([], 1000), ([said], 10)):
        with pytest.raises(KenangError, match="400 tokens"):
            await memory.context(me, asked, tokens=tokens)
    working, model.writeback = model.writeback, lambda _: "junk"
    assert await memory.learn(me, chat_model) is False
    model.writeback = working
    assert await memory.learn(me, chat_model) is True
