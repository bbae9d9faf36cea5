"""The memory page, in headless Chromium. Everyone here is fictional."""

import itertools
import zipfile

from playwright.async_api import expect

from memory import lessons
from memory.claims import statements
from memory.claims.statements import Source
from memory.claims.timeline import Fact
from memory.database.connection import transaction
from tests.fakes.model import fact, lesson
from tests.support.browsing import press
from tests.support.helpers import archived, dump, known

TABS = ("/", "/archive", "/facts", "/lessons", "/state", "/why", "/account")
MARKUP = "<img src=x onerror=alert(1)><b id=planted>\"'&amp;"


async def test_from_the_graph_to_the_exact_words_and_correcting_them(page, sign_in, sari, db):
    await sign_in(sari)
    await page.locator(".wide .node", has_text="Dewi").click()
    await page.locator("aside a", has_text="Surabaya").click()
    await expect(page.locator("#here mark")).to_have_text("Dewi lives in Surabaya")
    await expect(page.locator(".talk")).to_contain_text("That's a long train ride")
    await page.get_by_label("The right value").fill("Malang")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    await expect(page.locator("h1")).to_have_text("Malang")
    await press(page, "Facts", "link")
    await press(page, "Bandung → Jakarta", "link")
    await press(page, "Retire")
    await press(page, "Facts", "link")
    await press(page, "peanuts", "link")
    await press(page, "Forget…")
    await expect(page.locator("main")).to_contain_text("(messages: 2, facts: 1, lessons: 1)")
    await press(page, "Erase for good")
    await expect(page.get_by_role("status")).to_contain_text("Erased")
    facts = await known(db, sari)
    assert ("Dewi, lives in: Malang" in facts, "lives in: Jakarta" in facts) == (True, False)
    assert "allergic" not in await dump(db)


async def test_search_lessons_state_why_reminders_and_export(page, sign_in, sari, db):
    await sign_in(sari)
    await page.goto("/archive?q=dinosaur")
    await expect(page.locator("mark", has_text="dinosaurs")).to_be_visible()
    await press(page, "A dinosaur hiding", "link")
    await page.locator("#here").get_by_role("link", name="Why").click()
    await expect(page.locator("main")).to_contain_text("Raka loves dinosaurs")

    await page.goto("/lessons")
    await page.locator(".lesson", has_text="Bima").get_by_role("button", name="Pin").click()
    await page.locator(".lesson", has_text="peanut").get_by_role("button", name="Drop").click()
    emoji = page.locator(".lesson", has_text="emoji")
    await emoji.get_by_text("Edit").click()
    await emoji.get_by_role("textbox").fill("One emoji at most.")
    await emoji.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    assert [(each.rule, each.pinned) for each in await lessons.in_force(db, sari.id)] == [
        ("One emoji at most.", True), ("The dog's name is Bimo.", True),
    ]  # fmt: skip

    await page.goto("/state?days=14")
    await expect(page.locator("figure")).to_have_count(8)
    await expect(page.locator(".pair section").first).to_contain_text("Hutan Kecil")

    await page.goto("/account")
    await press(page, "Cancel")
    await expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
    async with page.expect_download() as download:
        await press(page, "Export")
    with zipfile.ZipFile(await (await download.value).path()) as export:
        assert "dog: Bimo" in export.read("README.md").decode()


async def test_remembered_text_is_only_ever_text_and_a_keyboard_reaches_it(page, sign_in, me, tell, db):
    await sign_in(me)
    for path in TABS[:-1]:
        await page.goto(path)
        await expect(page.locator(".empty")).to_be_visible()
    said = await tell(
        f"my dog is {MARKUP}",
        fact(f"my dog is {MARKUP}", "dog", MARKUP),
        topic=MARKUP[:30],
        feelings=["happy"],
    )
    await tell(
        f"never say {MARKUP}",
        after=MARKUP,
        lessons=[lesson(f"never say {MARKUP}", f"Never say {MARKUP}", mistake=MARKUP)],
    )
    for path in (
        "/",
        "/archive",
        "/archive?q=planted",
        "/facts",
        "/facts/1",
        "/lessons",
        "/learned",
        "/people/1",
        f"/archive/{said.at:%Y/%m}",
        f"/messages/{said.id}",
    ):
        await page.goto(path)
        await expect(page.locator("main")).to_contain_text(MARKUP)
        assert await page.locator("#planted, img[src=x]").count() == 0
    await page.goto("/")
    await expect(page.locator(".wide .pet strong")).to_have_text(MARKUP)
    for _ in range(20):
        await page.keyboard.press("Tab")
        if await page.locator(".wide .pet:focus").count():
            break
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text(MARKUP)


async def test_a_large_graph_stays_readable_and_any_entity_can_be_found(page, sign_in, memory, me, db, clock):
    [message_id] = await archived(memory, me, "my friends")
    async with transaction(db) as tx:
        for subject, attribute, value in [
            ("user", "dog", "Bimo"),
            *(("user", "friend", f"Friend{n}") for n in range(60)),
            *((f"Friend{n}", "lives in", f"Town{n}") for n in range(60)),
        ]:
            stated = Fact(type="relationship", subject=subject, attribute=attribute, value=value, quote="my")
            source = Source(message_id=message_id, at=clock())
            await statements.record(
                tx, me.id, await statements.with_entities(tx, me.id, stated, source), source
            )
    await sign_in(me)
    await expect(page.locator(".wide .node", has_text="Bimo")).to_be_visible()
    boxes = [await each.bounding_box() for each in await page.locator(".wide .node rect").all()]
    assert len(boxes) > 30
    for one, other in itertools.combinations(boxes, 2):
        assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]
    await page.get_by_role("searchbox").fill("town59")
    await page.keyboard.press("Enter")
    await expect(page.locator(".wide .focus")).to_contain_text("Town59")
    await expect(page.locator(".wide")).to_contain_text("Friend59")
    await page.goto("/?q=dog")
    await expect(page.locator(".wide .focus")).to_contain_text("Bimo")


async def test_a_change_to_a_fact_holds_and_a_retirement_can_be_undone(page, sign_in, sari, db):
    async def open_fact(value):
        await page.goto("/facts")
        await page.locator("a", has=page.get_by_text(value, exact=True)).first.click()

    async def correct(value, new):
        await open_fact(value)
        await page.get_by_label("The right value").fill(new)
        await press(page, "Save")
        await expect(page.get_by_role("status")).to_have_text("Saved.")

    async def forget():
        await press(page, "Forget…")
        await press(page, "Erase for good")
        await expect(page.get_by_role("status")).to_contain_text("Erased")

    await sign_in(sari)
    await correct("Hutan Kecil", "Hutan Besar")
    await correct("Yogyakarta", "Solo")
    await open_fact("Solo")
    await forget()
    await open_fact("Jakarta")
    await press(page, "Retire")
    await press(page, "Bring it back")
    await expect(page.get_by_role("status")).to_have_text("Kenang goes by it again.")
    facts = await known(db, sari)
    assert "lives in: Jakarta" in facts
    assert not [each for each in facts if each.startswith(("hometown", "Hutan Kecil"))]
    assert [each for each in facts if each.startswith("Hutan Besar, ")]

    await open_fact("Surabaya")
    await press(page, "Retire")
    await forget()
    assert not await db.fetch("SELECT FROM statements WHERE value = 'Surabaya'")
