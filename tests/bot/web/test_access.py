"""The page on a phone, by keyboard, in either language and behind a proxy. Everyone here is fictional."""

import asyncio
import re
import ssl
from contextlib import asynccontextmanager, suppress

import trustme
from playwright.async_api import expect

from memory import people
from tests.support.browsing import PHONE, press, text_of
from tests.support.command import free_port

# A link within a message's text is as small as its words, and a tick box's target is its label.
TOO_SMALL = """() => {
    const found = [], shown = each => each.checkVisibility() && each.getBoundingClientRect().width;
    const targets = "a:not(.text a), button, summary, select, textarea, input";
    for (const each of document.querySelectorAll(targets)) {
        const box = (each.type === "checkbox" ? each.closest("label") : each).getBoundingClientRect();
        if (shown(each) && Math.min(box.width, box.height) < 43.9) found.push(each.outerHTML.slice(0, 120));
    }
    for (const each of document.querySelectorAll("body *")) {
        const scale = each.closest("foreignObject")?.getScreenCTM().a ?? 1;
        const hasText = [...each.childNodes].some(node => node.nodeType === 3 && node.data.trim());
        const size = parseFloat(getComputedStyle(each).fontSize) * scale;
        if (hasText && shown(each) && size < 12) found.push(`${size}px: ${each.textContent}`);
    }
    return document.documentElement.scrollWidth > innerWidth ? [...found, "it scrolls sideways"] : found;
}"""


async def test_every_page_suits_a_phone_in_both_languages(page, sign_in, sari, db):
    replies = "SELECT id, at FROM messages WHERE role = 'assistant' AND origin = 'typed'"
    assert not await db.fetch(f"{replies} AND id NOT IN (SELECT reply_id FROM traces)")
    reply, at = await db.fetchrow(f"{replies} ORDER BY length(text) DESC")
    await sign_in(sari)
    await page.set_viewport_size(PHONE)
    for language in ("en", "id"):
        await people.fix_language(db, sari.id, language)
        for path in (
            "/", "/people/2?same=a", "/people/1?mentions=1", "/archive", f"/archive/{at:%Y}",
            f"/archive/{at:%Y/%m}", f"/archive/{at:%Y/%m/%d}", "/archive?q=book last week&speaker=user",
            f"/messages/{reply}", f"/messages/{reply}/why", "/why", "/facts", "/facts/2", "/facts/3",
            "/learned", "/lessons", "/state", f"/state?month={at:%Y-%m}", "/account", "/missing",
        ):  # fmt: skip
            await page.goto(path)
            await expect(page.locator("html")).to_have_attribute("lang", language)
            await page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert await page.evaluate(TOO_SMALL) == [], path
        await page.goto("/facts/3")
        async with page.expect_navigation():
            await page.locator("button.danger").click()
        assert await page.evaluate(TOO_SMALL) == []


async def test_a_keyboard_alone_goes_from_the_calendar_to_a_correction(page, sign_in, sari, db):
    async def tab_to(selector):
        await page.wait_for_selector(selector)
        for _ in range(90):
            await page.keyboard.press("Tab")
            if await page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"no key reaches {selector}")

    at = await db.fetchval("SELECT valid_from FROM claims WHERE value = 'Surabaya'")
    await sign_in(sari)
    for path in ("/archive", f"/archive/{at:%Y/%m}", f"/archive/{at:%Y/%m/%d}"):
        await tab_to(f'a[href="{path}"]')
        await page.keyboard.press("Enter")
        await page.wait_for_url(path)
    await tab_to('.noted:has-text("Surabaya")')
    await page.keyboard.press("Enter")
    await tab_to("input[name=value]")
    await page.keyboard.type("Malang\n")
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    assert await db.fetchval("SELECT subject FROM claims WHERE value = 'Malang'") == "Dewi"


async def test_the_language_is_the_persons_and_not_the_browsers(page, sign_in, client, token_for, memory, me):
    await sign_in(me)
    await page.goto("/account")
    await press(page, "Indonesia")
    await expect(page.locator("nav")).to_contain_text("Pelajaran")
    await token_for(me)
    assert "Pelajaran" in await text_of(client, "/")
    await sign_in(await memory.person("Budi"))
    await expect(page.locator("nav")).to_contain_text("Lessons")


@asynccontextmanager
async def https_proxy(name, port, to):
    """It ends TLS and passes the rest on as it is, `Host` included."""

    async def pump(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", to)
        await asyncio.gather(pump(reader, inner_writer), pump(inner_reader, writer))

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert(name).configure_cert(tls)
    server = await asyncio.start_server(relay, "127.0.0.1", port, ssl=tls)
    try:
        yield
    finally:
        server.close()


async def test_a_link_from_chat_signs_in_behind_an_https_proxy(kenang, telegram, browser):
    name, outer, inner = "memory.localhost", free_port(), free_port()  # a browser takes that for loopback
    root = f"https://{name}:{outer}"
    kenang.env |= {"KENANG_ALLOW": "telegram:1=me", "KENANG_WEB_URL": root, "KENANG_WEB_PORT": str(inner)}
    async with https_proxy(name, outer, inner), kenang.running(telegram):
        await telegram.user(1).ask("/remember the spare key is with Dewi")
        link = re.search(r"https\S+", await telegram.user(1).ask("/web"))[0]
        page = await browser.new_page(ignore_https_errors=True, viewport=PHONE)
        await page.goto(link)
        await page.get_by_role("button").dblclick()
        await page.wait_for_url(f"{root}/")
        [cookie] = await page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["domain"]) == (True, True, name)
        await page.goto(link)
        await press(page, "the spare key", "link")
        await press(page, "Retire")
        await expect(page.get_by_role("status")).to_contain_text("Retired")
        assert page.url.startswith(root)
        await page.close()
