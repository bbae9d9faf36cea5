"""Correcting on the memory page: people, stale tabs and double taps. Everyone here is fictional."""

import asyncio
import re

import aiohttp
import pytest
from playwright.async_api import expect

from memory import lessons
from memory.archive import private
from memory.claims import entities
from memory.database.connection import transaction
from tests.fakes.model import fact, lesson
from tests.support.browsing import PHONE, press, text_of
from tests.support.helpers import known


@pytest.fixture
async def told(tell):
    await tell("I live in Bandung", fact("I live in Bandung", "lives in", "Bandung"))
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("no emoji please", after="🎉", lessons=[lesson("no emoji please", "No emoji.")])


async def save(tab, label, text, button="Save"):
    await tab.get_by_label(label, exact=True).first.fill(text)
    await press(tab, button)


async def test_someone_can_be_found_by_role_and_merged_split_and_renamed(page, sign_in, sari, db):
    await sign_in(sari)
    for words, name in {
        "my dog": "Bimo", "anjing": "Bimo", "mum": "Ratna", "nyokap": "Ratna", "son": "Raka", "wiwi": "Dewi",
        "sura": "Surabaya", "anak": "Raka", "kantor": "Studio Rimba",
        "kucingku": "Kopi",
    }.items():  # fmt: skip
        for path, first in (("/", ".entities a"), ("/facts", ".rows a")):
            await page.goto(f"{path}?q={words}")
            await expect(page.locator(first).first).to_contain_text(name)
    for words, value in {"illustrato": "illustrator", "alergi": "peanuts", "kacang": "peanuts"}.items():
        await page.goto(f"/facts?q={words}")
        await expect(page.locator(".rows strong").first).to_have_text(value)

    await page.set_viewport_size(PHONE)
    await page.goto("/?q=boss")
    await page.locator(".entities a").first.click()
    facts, drawing = [await page.locator(each).bounding_box() for each in ("aside", ".canvas")]
    assert facts["y"] < drawing["y"]
    await save(page, "Is Pak Arif here twice? Find the other", "arif", "Search")
    await press(page, "Merge")
    await expect(page.locator("main")).to_contain_text("Also called Mas Arif")
    await expect(page.locator(".pair .rows")).to_contain_text("the good warung")
    await page.get_by_text("someone else's").click()
    await save(page, "Their name", "Arif Kecil", "Split off")
    await expect(page.get_by_role("alert")).to_contain_text("Tick the facts")
    await page.get_by_label("colleague:").check()
    await press(page, "Split off")
    await expect(page.locator("h1")).to_have_text("Arif Kecil")
    await expect(page.locator("main")).not_to_contain_text("Earlier written as Pak Arif")
    await save(page, "Name", "Arifin", "Rename")
    await expect(page.locator("h1")).to_have_text("Arifin")
    assert {"boss: Pak Arif", "colleague: Arifin"} <= set(await known(db, sari))
    await press(page, "Undo")
    await expect(page.locator("h1")).to_have_text("Arif Kecil")


async def test_a_week_is_checked_without_leaving_its_list(page, sign_in, me, tell, db, clock):
    await tell("I work at Rimba", fact("I work at Rimba", "employer", "Rimba"))
    clock.advance(days=8)
    await tell("I live in Bandung", fact("I live in Bandung", "lives in", "Bandung"))
    await tell("I love tea", fact("I love tea", "likes", "tea"))
    await tell("I love jazz", fact("I love jazz", "likes", "jazz"))
    await sign_in(me)
    await page.goto("/facts")
    await press(page, "Recently learned", "link")
    rows = page.locator(".checks li")
    await expect(rows).to_have_count(3)
    await rows.filter(has_text="Bandung").get_by_text("Fix").click()
    await rows.filter(has_text="Bandung").get_by_role("textbox").fill("Bogor")
    await page.keyboard.press("Enter")
    await expect(rows.first).to_contain_text("Bogor")
    await press(rows.filter(has_text="tea"), "Retire")
    await press(rows.filter(has_text="jazz"), "Forget…")
    await press(page, "Erase for good")
    await expect(rows).to_have_count(2)
    assert sorted(await known(db, me)) == ["employer: Rimba", "lives in: Bogor"]
    await press(page, "The week before", "link")
    await expect(rows.locator("strong")).to_have_text(["Rimba"])
    await page.goto("/facts?past=1&q=teh")
    await page.locator(".rows a").click()
    await press(page, "Bring it back")
    await expect(page.get_by_role("status")).to_have_text("Kenang goes by it again.")


async def test_an_edit_of_a_fact_from_a_stale_tab_keeps_what_was_typed(page, sign_in, me, told, db):
    await sign_in(me)
    stale, retired, gone = [await page.context.new_page() for _ in range(3)]
    await stale.set_viewport_size({"width": 360, "height": 500})
    for tab, path in ((page, "/facts/1"), (stale, "/facts/1"), (retired, "/facts/2"), (gone, "/facts/2")):
        await tab.goto(path)
    for text, answer in (("  ", "cannot be empty"), ("x" * 301, "over 300")):
        await save(page, "The right value", text)
        await expect(page.get_by_role("alert")).to_contain_text(answer)
        await expect(page.get_by_label("The right value")).to_have_value(text.strip())
    await save(page, "The right value", "Bogor")
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    await save(stale, "The right value", "Depok")
    await expect(stale.get_by_role("alert")).to_contain_text("now reads “lives in: Bogor”")
    await expect(stale.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert "lives in: Bogor" in await known(db, me)
    await press(stale, "Save")
    await expect(stale.get_by_role("status")).to_have_text("Saved.")
    await press(page, "Undo")  # of its own change, which is no longer the last
    await expect(page.get_by_role("status")).to_contain_text("Nothing was undone")
    assert "lives in: Depok" in await known(db, me)

    await page.goto("/facts/2")
    await press(page, "Retire")
    await expect(page.get_by_role("status")).to_contain_text("Retired")
    await save(retired, "The right value", "green tea")
    await expect(retired.get_by_label("What you typed").first).to_have_value("green tea")
    await press(page, "Forget…")
    await press(page, "Erase for good")
    await expect(page.get_by_role("status")).to_contain_text("Erased")
    await save(gone, "The right value", "black tea")
    await expect(gone.locator("h1")).to_have_text("That isn't here")
    await expect(gone.get_by_label("What you typed").first).to_have_value("black tea")


async def test_an_edit_of_a_lesson_from_a_stale_tab_keeps_what_was_typed(page, sign_in, me, told, db):
    await sign_in(me)
    stale, dropped, signed_out = [await page.context.new_page() for _ in range(3)]
    for tab in (page, stale, dropped, signed_out):
        await tab.goto("/lessons")
        await tab.get_by_text("Edit").click()
    await save(page, "From now on", " ")
    await expect(page.get_by_role("alert")).to_contain_text("cannot be empty")
    await save(page, "From now on", "One emoji.")
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    await save(stale, "From now on", "Two emoji.")
    await expect(stale.get_by_role("alert")).to_contain_text("now reads “One emoji.”")
    await expect(stale.get_by_label("From now on")).to_have_value("Two emoji.")
    assert [each.rule for each in await lessons.in_force(db, me.id)] == ["One emoji."]
    await press(page, "Drop")
    await expect(page.get_by_role("status")).to_have_text("Dropped.")
    await save(dropped, "From now on", "Three emoji.")
    await expect(dropped.get_by_label("What you typed")).to_have_value("Three emoji.")
    await page.context.clear_cookies()
    await save(signed_out, "From now on", "Four emoji.")
    await expect(signed_out.get_by_label("What you typed")).to_have_value("Four emoji.")


async def test_a_late_second_tap_presses_nothing_on_the_next_page(page, sign_in, me, told):
    await sign_in(me)
    await page.goto("/facts/2")
    await press(page, "Forget…")
    is_hit = """async ms => {
        const button = document.querySelector("button.primary"), box = button.getBoundingClientRect();
        document.body.style.animationName = "none";  // it may be over, so it is started again
        await new Promise(requestAnimationFrame);
        document.body.style.animationName = "";
        document.body.getAnimations()[0].currentTime = ms;
        return document.elementFromPoint(box.x + 9, box.y + 9) === button;
    }"""
    await page.wait_for_selector("button.primary")
    assert [await page.evaluate(is_hit, ms) for ms in (900, 1100)] == [False, True]


async def test_a_double_tap_on_signing_in_signs_in(client, link_for, me):
    link = await link_for(me)
    form = {"once": re.search(r'name="once" value="(.+?)"', await text_of(client, link))[1]}
    async with aiohttp.ClientSession() as first_tap:  # whose answer the browser drops
        await first_tap.post(link, data=form, allow_redirects=False)
        async with first_tap.post(link, data={"once": "another"}) as stranger:
            assert stranger.status == 410
    async with client.post(link, data=form) as second_tap:
        assert "Your world" in await second_tap.text()


async def test_any_change_that_is_sent_twice_is_made_once_and_answered_alike(client, token_for, sari, db):
    token = await token_for(sari)
    people = {each.name: each.id for each in await entities.everyone(db, sari.id)}
    facts = dict(await db.fetch("SELECT value, id FROM claims"))

    async def send(path, form):
        async with client.post(path, data=form | {"token": token, "once": path}) as response:
            return response.status, dict(response.url.query)

    for path, form, notice in (
        ("/reminders/1/cancel", {}, "cancelled"),
        (f"/facts/{facts['basil']}/edit", {"value": "mint"}, "edited"),
        (f"/facts/{facts['thunder']}/retire", {}, "retired"),
        ("/lessons/1", {"action": "dropped"}, "dropped"),
        (f"/people/{people['Pak Arif']}/merge", {"other": people["Mas Arif"]}, "merged"),
        (f"/people/{people['Dewi']}/split", {"fact 1": facts["Surabaya"], "new_name": "Dina"}, "split"),
        ("/forget/confirm", {"fact": facts["chillies"]}, "forgotten"),
    ):
        first, second = await asyncio.gather(send(path, form), send(path, form))
        assert (first[0], first[1]["done"]) == (200, notice)
        assert first == second == await send(path, form)
    assert await db.fetchval("SELECT count(*) FROM entities WHERE name = 'Dina'") == 1

    for path in (
        "/reminders/1/cancel",
        f"/facts/{facts['thunder']}/retire",
        "/lessons/1",
    ):  # from another tab
        async with client.post(path, data={"token": token, "action": "dropped"}) as late:
            assert (late.status, 'role="status"' in await late.text()) == (200, True)


async def test_a_form_returns_only_to_our_own_pages(client, token_for, me, told):
    form = {"token": await token_for(me), "action": "pinned"}
    for back in ("//elsewhere.test", "https://elsewhere.test", "/\\elsewhere.test"):
        async with client.post("/lessons/1", data=form | {"back": back}, allow_redirects=False) as response:
            assert response.headers["Location"] == "/lessons?done=pinned"


async def test_nothing_typed_is_kept_while_off_the_record(client, token_for, me, told, tell, db, clock):
    await tell("my dog is Bimo", fact("my dog is Bimo", "dog", "Bimo"))
    token = await token_for(me)
    async with transaction(db) as tx:
        await private.begin(tx, me.id, clock())
    for path, form in (
        ("/facts/1/edit", {"value": "Bogor"}),
        ("/lessons/1", {"action": "edited", "rule": "Hush."}),
        ("/people/1/rename", {"name": "Bima"}),
    ):
        async with client.post(path, data=form | {"token": token}) as response:
            assert (response.status, "off the record" in await response.text()) == (422, True)


async def test_a_label_is_read_in_the_pages_language(client, token_for, me, told, db):
    await client.post("/facts/1/edit", data={"token": await token_for(me), "attribute": "Bekerja di"})
    assert "employer: Bandung" in await known(db, me)


async def test_a_split_under_the_name_that_a_merge_took_gives_it_back(client, token_for, sari, db):
    token, people = (
        await token_for(sari),
        {each.name: each.id for each in await entities.everyone(db, sari.id)},
    )
    await client.post(
        f"/people/{people['Pak Arif']}/merge", data={"token": token, "other": people["Mas Arif"]}
    )
    colleague = await db.fetchval("SELECT id FROM claims WHERE attribute = 'colleague'")
    form = {"token": token, "fact 1": colleague, "new_name": "Mas Arif"}
    await client.post(f"/people/{people['Pak Arif']}/split", data=form)
    assert sorted(each for each in await known(db, sari) if "Arif" in each) == [
        "boss: Pak Arif",
        "colleague: Mas Arif",
    ]


async def test_a_facts_kind_and_subject_change_and_a_preview_is_narrowed(page, sign_in, me, told, memory):
    await sign_in(me)
    await page.goto("/archive/2026/11/12")
    await expect(page.locator(".noted", has_text="Lesson")).to_have_text("Lesson: No emoji.")
    await page.goto("/facts/2")
    await page.get_by_label("Kind").select_option("health")
    await save(page, "About", "Dewi")
    await expect(page.get_by_role("status")).to_contain_text("someone new")
    assert ("health", "Dewi", "tea") in [
        (each.type, each.subject, each.value) for each in await memory.facts(me)
    ]
    await page.goto("/archive/2026/11/12")
    await press(page, "Forget this day…")
    await page.locator("label", has_text="I live in Bandung").get_by_role("checkbox").check()
    await press(page, "Preview with these choices")
    await expect(page.locator("main")).to_contain_text("Kept, as you asked: 1")
    await press(page, "Erase for good")
    await expect(page.locator(".bubble")).to_have_text(["I live in Bandung"])
