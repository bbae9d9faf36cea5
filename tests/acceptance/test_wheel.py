"""An installed copy, with no checkout in reach."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def installed(tmp_path):
    if not (uv := shutil.which("uv")):
        pytest.skip("building and installing the wheel needs uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    for arguments in (
        ["venv", "env"],
        ["pip", "install", "-p", "env", "-c", ROOT / "constraints.txt", wheel],
    ):
        subprocess.run([uv, "--quiet", *arguments], cwd=tmp_path, check=True)
    return tmp_path / "env/bin/kenang"


@pytest.mark.slow
async def test_the_wheel_runs_the_chat_with_its_own_migrations(installed, embedded_kenang):
    embedded_kenang.program = installed
    assert await embedded_kenang.ok("chat", stdin="hello\n") == "Reply 1.\n"
