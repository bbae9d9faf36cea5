"""Who gets to see and change what on the memory page. Everyone here is fictional."""

import re

import aiohttp

from bot.web import site
from memory.archive import media
from tests.support.browsing import status_of, text_of
from tests.support.helpers import dump


async def test_a_link_survives_a_preview_works_once_and_expires(client, link_for, me, clock):
    link, late = await link_for(me), await link_for(me)
    statuses = [await status_of(client, *each) for each in [("GET", link), ("HEAD", link), ("GET", "/")]]
    assert statuses == [200, 200, 401]
    assert await status_of(client, "POST", link) == 200
    assert "Your world" in await text_of(client, link)
    async with aiohttp.ClientSession() as stranger:
        assert await status_of(stranger, "POST", link) == 410
        clock.advance(minutes=11)
        assert (await status_of(stranger, "POST", late), await status_of(client, "GET", "/")) == (410, 200)
    clock.advance(days=30)
    assert await status_of(client, "GET", "/") == 401


async def test_no_route_opens_to_a_stranger_a_forged_form_or_another_person(client, token_for, sari, me, db):
    reply = await db.fetchval("SELECT max(reply_id) FROM traces")
    await media.store(db, sari.id, reply, "ogg", b"OggS")
    routes = [
        (method, path.format(id=reply if "messages" in path else 1, year=2026, month=3, day=1))
        for method, path, _ in site.PAGES
    ]
    assert {await status_of(client, *route) for route in routes} == {401}

    form = {"value": "x", "action": "dropped", "fact": "1", "words": "Bimo", "token": await token_for(sari)}
    assert {await status_of(client, *route) for route in routes if route[0] == "GET"} == {200}
    before = await dump(db)
    for method, path in [route for route in routes if route[0] == "POST"]:
        assert await status_of(client, method, path, data=form | {"token": "é"}) == 403
        assert (
            await status_of(client, method, path, data=form, headers={"Origin": "http://elsewhere.test"})
            == 403
        )
    assert await dump(db) == before

    form["token"] = await token_for(me)
    before = await dump(db)
    for method, path in routes:
        if re.search(r"\d|forget", path) and "archive" not in path:
            assert await status_of(client, method, path, data=form) == 404, path
        elif method == "GET":
            assert "Bimo" not in await text_of(client, f"{path}?q=dog") + await text_of(client, path)
    assert await status_of(client, "GET", "/?focus=bimo") == 404
    assert await dump(db) == before


async def test_another_host_name_is_refused_and_odd_queries_are_harmless(client, token_for, me, tell):
    await tell("hello there")
    await token_for(me)
    assert await status_of(client, "GET", "/", headers={"Host": "elsewhere.test"}) == 421
    odd = "?q=%00%ff'&page=99999999999999999&until=9999-12-31&days=-1&type=x&kind=%00&done=%7B"
    odd += "&month=0001-01&weeks=99999999999&from=2026-02-30&to=x&platform=%00'&speaker=other:%25&first=-1"
    for path in (
        "/",
        "/archive",
        "/facts",
        "/lessons",
        "/state",
        "/why",
        "/learned",
        "/archive/1900/1",
        "/messages/1",
    ):
        for query in (odd, odd.replace("q=", "x="), "?q=a:*+|+!\\", "?q=999+years+ago", "?until=x"):
            async with client.get(path + query) as response:
                assert response.status == 200
                assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    for path in (f"/facts/{10**30}", "/archive/9999", "/archive/2026/13", "/archive/2026/02/30", "/people/x"):
        assert await status_of(client, "GET", path) == 404


async def test_the_bot_gives_a_link_and_a_detached_account_loses_its_session(kenang, telegram):
    kenang.env["KENANG_ALLOW"] = "telegram:1=me"
    async with (
        kenang.running(telegram),
        aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
    ):
        answer = await telegram.user(1).ask("/web")
        assert "ssh -L" in answer
        for link in (re.search(r"http\S+", answer)[0], (await kenang.ok("web")).strip()):
            assert await status_of(client, "POST", link) == 200
        await kenang.ok("people", "detach", "telegram:1")
        assert await status_of(client, "GET", link.partition("sign-in")[0]) == 401


async def test_the_demo_is_labelled_and_leaves_the_real_memory_alone(kenang, db):
    process = await kenang.start("demo", "--no-browser")
    try:
        link = (await process.stdout.readline()).decode().strip()
        async with (
            aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
            client.post(link) as page,
        ):
            assert re.search("is fictional.*Bimo", await page.text(), re.DOTALL)
            assert [each.key for each in client.cookie_jar] == ["kenang-demo"]
    finally:
        process.terminate()
        await process.communicate(b"")
    assert (process.returncode, await db.fetchval("SELECT count(*) FROM people")) == (0, 0)
