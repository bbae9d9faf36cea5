"""An installed copy, with no checkout in reach."""

import shutil
import subprocess
from pathlib import Path

import aiohttp
import pytest
from yarl import URL

ROOT = Path(__file__).parents[2]


def run(*command, cwd=None):
    subprocess.run(command, cwd=cwd, check=True)


def wheel(folder):
    run("uv", "build", "--quiet", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository that has the working tree, committed or not."""
    git = (
        "git",
        f"--git-dir={folder}/kenang.git",
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
    )
    run(*git, "init", "--quiet", "--bare")
    run(*git, "--work-tree=.", "add", "--all", cwd=ROOT)
    run(*git, "--work-tree=.", "commit", "--quiet", "--message=Test", cwd=ROOT)
    return f"git+file://{folder}/kenang.git"


@pytest.fixture(params=[wheel, git_url])
def installed(request, tmp_path):
    if not (shutil.which("uv") and shutil.which("git")):
        pytest.skip("installing needs uv and git")
    run("uv", "--quiet", "venv", "env", cwd=tmp_path)
    source = request.param(tmp_path)
    run("uv", "--quiet", "pip", "install", "-p", "env", "-c", ROOT / "constraints.txt", source, cwd=tmp_path)
    return tmp_path / "env/bin/kenang"


@pytest.mark.slow
@pytest.mark.timeout(1200)
async def test_an_installed_copy_answers_and_serves_its_page(installed, embedded_kenang, telegram):
    embedded_kenang.program = installed
    embedded_kenang.env["KENANG_ALLOW"] = "telegram:1=me"
    async with embedded_kenang.running(telegram), aiohttp.ClientSession(raise_for_status=True) as browser:
        assert await telegram.user(1).ask("hello") == "Reply 1."
        link = URL((await embedded_kenang.ok("web")).strip())
        assert "<form" in await (await browser.get(link)).text()
        assert "color" in await (await browser.get(link.with_path("/static/page.css"))).text()
