import os
import re
import shutil

import aiohttp
import pytest
from playwright.async_api import async_playwright

from bot.cli import demo
from bot.services import web_address
from bot.settings import Settings
from bot.web import site
from bot.web.context import Site
from tests.support.command import free_port

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
async def served(memory, tmp_path):
    served = Site(memory=memory, settings=Settings(home=tmp_path, web_port=free_port()))
    async with site.listening(served):
        yield served


@pytest.fixture
def link_for(served, db, clock):
    return lambda person: web_address.sign_in_link(db, served.settings, person.id, clock())


@pytest.fixture
async def sari(memory):
    return await demo.fill(memory)


@pytest.fixture
async def client(served):
    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession(web_address.root(served.settings), cookie_jar=jar) as session:
        yield session


@pytest.fixture
async def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        yield browser
        await browser.close()


@pytest.fixture
async def page(served, browser):
    """A browser's tab. Anything that it fetches from elsewhere, or that its policy blocks, fails the test."""
    root, trouble = web_address.root(served.settings), []
    context = await browser.new_context(
        base_url=root, viewport={"width": 1280, "height": 800}, locale="en-GB"
    )
    context.set_default_timeout(15_000)
    context.on(
        "request", lambda request: request.url.startswith((root, "data:")) or trouble.append(request.url)
    )
    context.on("console", lambda message: "Content Security" in message.text and trouble.append(message.text))
    yield await context.new_page()
    assert trouble == []


@pytest.fixture
def sign_in(page, link_for):
    async def sign_in(person):
        await page.goto(await link_for(person))
        await page.get_by_role("button").click()
        await page.wait_for_url("/")

    return sign_in


@pytest.fixture
def token_for(client, link_for):
    """Sign the client in, and return the token of its forms."""

    async def token_for(person):
        async with client.post(await link_for(person)) as response:
            assert response.status == 200
        async with client.get("/account") as response:
            return re.search(r'name="token" value="(\w+)"', await response.text())[1]

    return token_for
