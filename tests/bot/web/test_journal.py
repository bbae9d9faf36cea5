"""Going to any time on the memory page, reading on, and searching. Everyone here is fictional."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from memory import archive, state
from memory.archive import NewMessage, chats, media, summaries
from memory.database.connection import transaction
from memory.learning import embeddings
from tests.fakes.model import fact
from tests.support.browsing import PHONE, press

MARCH = datetime(2025, 3, 30, 3, tzinfo=UTC)
WHATSAPP = """\
30/03/2025, 22:10 - Sari: are you coming on Friday?
31/03/2025, 07:05 - Dewi: yes, by the early train
02/06/2025, 09:00 - Dewi: the kayak is sold
"""


@pytest.fixture
def said(db, me):
    async def said(*texts, at=MARCH, every=timedelta(minutes=1), **fields):
        fields = {"role": "user", "platform": "telegram"} | fields
        messages = [NewMessage(at=at + n * every, text=text, **fields) for n, text in enumerate(texts)]
        async with transaction(db) as tx:
            return await archive.append(tx, me.id, messages)

    return said


@pytest.fixture
async def imported(load):
    await load(WHATSAPP, "WhatsApp Chat with Dewi.txt")


async def test_a_long_chat_opens_at_the_time_that_was_asked_for(page, sign_in, said, db, me):
    texts = (f"month {n} of the diary" for n in range(24))
    await said(*texts, at=MARCH - timedelta(days=89), every=timedelta(days=30), thread="chatgpt:diary")
    await summaries.store_overview(db, me.id, "2025-03", "A month of diaries.", MARCH, MARCH)
    await sign_in(me)
    await press(page, "Journal", "link")
    await expect(page.locator(".rows li")).to_contain_text("month 23")
    await page.get_by_label("Go to a day").fill("2025-03-31")
    await page.keyboard.press("Enter")
    await expect(page.locator("h1")).to_have_text("Monday 31 March 2025")
    await expect(page.locator(".bubble")).to_have_text(["month 3 of the diary"])
    await press(page, "March 2025", "link")
    await expect(page.locator(".lead")).to_have_text("A month of diaries.")
    await expect(page.locator(".calendar a")).to_have_text(["1", "31"])
    await expect(page.locator(".rows small")).to_have_text(
        "1 Mar 2025 – 31 Mar 2025 · Telegram · Messages: 2"
    )
    await page.locator(".rows a").click()
    await expect(page.locator(".bubble").first).to_have_text("month 2 of the diary")
    await page.goto("/archive/2025/03/15")
    await expect(page.locator(".steps a")).to_have_text(["← 1 Mar 2025", "31 Mar 2025 →"])
    await page.goto("/archive/2024")
    await expect(page.locator(".calendar a")).to_have_text(["31"])


async def test_a_day_is_the_persons_own_and_has_each_chat_apart(page, sign_in, said, imported, me):
    await said("just before", "just after", at=datetime(2025, 3, 30, 16, 59, tzinfo=UTC))
    await sign_in(me)
    await page.goto("/archive/2025/03/31")
    await expect(page.locator("main h2")).to_have_text(["With Kenang", "Dewi"])
    await expect(page.locator(".bubble")).to_have_text(["just after", "yes, by the early train"])
    await press(page, "March 2025", "link")
    await expect(page.locator(".rows li", has_text="WhatsApp")).to_have_text(
        re.compile(r"Messages: 2\s+Dewi")
    )


async def test_an_imported_chat_stays_together_across_its_silences(page, sign_in, said, imported, me):
    await said("something else, in between", at=datetime(2025, 3, 30, 20, tzinfo=UTC))
    await sign_in(me)
    await page.goto("/archive?q=early train")
    await page.locator(".results a").first.click()
    await expect(page.locator("h1")).to_have_text("Dewi")
    await expect(page.locator(".bubble")).to_have_text(
        ["are you coming on Friday?", "yes, by the early train", "the kayak is sold"]
    )
    await expect(page.locator("#here mark")).to_have_text(["early", "train"])


async def test_paging_shows_every_message_once_across_silences_and_platforms(page, sign_in, said, me):
    hours = timedelta(hours=4)
    ids = await said(*(f"line {n}" for n in range(0, 100, 2)), every=2 * hours)
    await said(
        *(f"line {n}" for n in range(1, 100, 2)), at=MARCH + hours, every=2 * hours, platform="discord"
    )
    await sign_in(me)
    await page.set_viewport_size(PHONE)
    await page.goto(f"/messages/{ids[25]}#here")
    await expect(page.locator("#here .bubble")).to_be_in_viewport()
    seen = await page.locator(".bubble").all_inner_texts()
    for direction in ("prev", "next"):
        await page.goto(f"/messages/{ids[25]}")
        while await (link := page.locator(f"a[rel={direction}]")).count():
            await page.goto(await link.get_attribute("href"))
            more = await page.locator(".bubble").all_inner_texts()
            seen = [*more, *seen] if direction == "prev" else [*seen, *more]
            await expect(page.locator(".bubble").nth(-1 if direction == "prev" else 0)).to_be_in_viewport()
    assert seen == [f"line {n}" for n in range(100)]


async def test_threads_that_overlap_are_read_in_the_order_of_time(db, me, said):
    await said("0", "3", "6", every=timedelta(days=3), thread="slow")
    await said("1", "2", at=MARCH + timedelta(days=1), every=timedelta(days=1))
    await said("4", "5", at=MARCH + timedelta(days=4), every=timedelta(days=1))
    every = await chats.said_between(db, me.id, MARCH, MARCH + timedelta(days=9), 9, 0)
    for place, message in enumerate(every):
        assert (await chats.stretch(db, me.id, message, 2, 2)).messages == every[
            max(place - 2, 0) : place + 3
        ]


async def test_a_long_reply_is_folded_and_its_markdown_is_only_ever_formatting(page, sign_in, said, me):
    reply = (
        '**Bold** and `<b id=planted>` and <img src=x> [go](javascript:alert(1)) [site](https://example.test/"a)\n'
        "![picture](https://example.test/p.png)\n\n" + "- filler\n" * 40 + "\nthe needle is last"
    )
    asked, _ = (
        *await said("2*3*4 **as typed**"),
        *await said(reply, role="assistant", at=MARCH + timedelta(minutes=1)),
    )
    await sign_in(me)
    await page.goto(f"/messages/{asked}")
    await expect(page.locator(".bubble").first).to_have_text("2*3*4 **as typed**")
    await expect(page.locator(".bubble strong")).to_have_text("Bold")
    assert await page.locator("#planted, .bubble img").count() == 0
    assert [await each.get_attribute("href") for each in await page.locator(".text a").all()] == [
        'https://example.test/"a', "https://example.test/p.png",
    ]  # fmt: skip
    folded = (await page.locator(".long").bounding_box())["height"]
    await page.locator("summary").press("Enter")
    assert (await page.locator(".long").bounding_box())["height"] > 3 * folded
    await page.goto("/archive?q=needle")
    await page.locator(".results a").first.click()
    await expect(page.locator("mark")).to_be_in_viewport()


async def test_a_message_links_to_the_facts_that_came_of_it(page, sign_in, me, tell):
    message = await tell("my dog is Bimo", fact("my dog is Bimo", "dog", "Bimo"))
    await sign_in(me)
    await page.goto(f"/messages/{message.id}")
    await press(page, "dog: Bimo", "link")
    await expect(page.locator("h1")).to_have_text("Bimo")


async def test_a_search_takes_titles_dates_platforms_and_speakers(page, sign_in, said, imported, memory, me):
    await said("I want a kayak")
    await said("a kayak is a fine idea", role="assistant", platform="discord", at=MARCH + timedelta(days=9))
    await said("we paddled a canoe down the river", at=MARCH + timedelta(days=40))
    await embeddings.catch_up(memory.pool, memory.embedder)
    await sign_in(me)

    async def found(query):
        await page.goto(f"/archive?{query}")
        return sorted(await page.locator(".results li:not(:has(.tag)) a > span").all_inner_texts())

    assert len(await found("q=kayak")) == 3
    await expect(page.locator(".results li:has(.tag)", has_text="canoe")).to_be_visible()
    await page.get_by_text("Dates, platform and speaker").click()
    await page.get_by_label("Speaker").select_option("Dewi")
    await press(page, "Search")
    await expect(page.locator(".results li").first).to_contain_text("the kayak is sold")
    assert await found("q=kayak&platform=discord") == ["a kayak is a fine idea"]
    assert await found("q=kayak&speaker=user") == ["I want a kayak"]
    assert await found("q=kayak&from=2025-04-08&to=2025-04-08") == ["a kayak is a fine idea"]
    assert await found("q=kayak in June 2025") == await found("q=2 Juni 2025") == ["the kayak is sold"]
    assert await found("speaker=other:Dewi") == ["the kayak is sold", "yes, by the early train"]
    await page.goto("/archive?q=dewi")
    await expect(page.locator(".titled strong")).to_have_text(["Dewi"])
    await page.goto("/archive?q=kayak&from=2025-05-01&to=2025-04-01")
    await expect(page.get_by_role("alert")).to_contain_text("Check the dates")


async def test_a_search_lists_every_match_once_and_says_when_it_is_guessing(page, sign_in, said, me):
    notes = [f"note {n} about kayaks" for n in range(45)]
    await said(*notes, "a note about tea")
    await sign_in(me)
    await page.goto("/archive?q=the kayak note")
    await expect(page.locator("main h2")).to_contain_text("45")
    exact = page.locator(".results li:not(:has(.tag)) a > span")
    first = await exact.all_inner_texts()
    await page.goto(await page.locator("a[rel=next]").get_attribute("href"))
    assert sorted(first + await exact.all_inner_texts()) == sorted(notes)
    await press(page, "Newest first", "link")
    await expect(exact).to_have_text(notes[:14:-1])
    await page.goto("/archive?q=green tea")
    await expect(page.get_by_role("status")).to_contain_text("No message has all")
    await expect(page.locator("mark")).to_have_text("tea")


async def test_a_months_state_has_its_own_words_and_each_line_ends_at_its_label(page, sign_in, said, db, me):
    for at, feeling, topic in (
        (datetime(2025, 3, 31, 16, 30, tzinfo=UTC), "stressed", "the move"),
        (datetime(2025, 4, 2, tzinfo=UTC), "happy", "the new flat"),
    ):
        [message_id] = await said(topic, at=at)
        reading = state.Reading(message_id=message_id, at=at, feelings=[feeling], topic=topic, casual=False)
        async with transaction(db) as tx:
            await state.record(tx, me.id, reading)
    await sign_in(me)
    await page.goto("/archive/2025/03")
    await press(page, "See the month's charts", "link")
    await expect(page.locator("main")).to_contain_text("stressed ×1")
    await expect(page.locator(".pair .chip")).to_have_text(["the move"])
    stress = page.locator("figure", has_text="Stress")
    await expect(stress.locator("strong")).to_have_text("44%")
    await expect(stress.locator(".dates small")).to_have_text(["1 Mar", "11 Mar", "21 Mar", "31 Mar"])
    assert (await stress.locator("polyline").get_attribute("points")).endswith(" 100.00,56.2")
    await page.locator(".calendar a").click()
    await expect(page.locator(".bubble")).to_have_text("the move")


async def test_an_import_of_a_conversation_with_an_assistant_is_a_chat_of_its_own(db, me, load, said):
    turns = [{"uuid": "a", "sender": "human", "text": "hello", "created_at": "2025-03-30T03:00:30Z"}]
    await load(json.dumps([{"uuid": "c", "name": "Greetings", "chat_messages": turns}]), "conversations.json")
    first, _ = await archive.fetch(db, me.id, await said("one", "two"))
    assert [each.text for each in (await chats.stretch(db, me.id, first, 5, 5)).messages] == ["one", "two"]
    assert [each.title for each in await chats.conversations(db, me.id, 5)] == [None, "Greetings"]


async def test_an_imported_chat_keeps_its_name_when_something_else_in_it_is_forgotten(memory, me, load, db):
    await load(WHATSAPP + "02/06/2025, 09:01 - Sari: and the paddle?\n", "WhatsApp Chat with Dewi.txt")
    await memory.forget(me, await memory.preview(me, "paddle"))
    assert await db.fetchval("SELECT array_agg(title) FROM threads") == ["Dewi"] * 3
    [chat] = await chats.conversations(db, me.id, 5)
    assert (chat.messages, chat.opening) == (3, "the kayak is sold")
    preview = await memory.preview(me, "Dewi")
    [name] = [each for each in preview.items if each.group == "titles"]
    await memory.forget(me, await memory.preview(me, "Dewi", keep=[name]))
    assert await db.fetchval("SELECT array_agg(title) FROM threads") == ["Dewi"] * 3


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("bytes=2-4", (206, "bytes 2-4/8", b"gS1")),
        ("bytes=6-", (206, "bytes 6-7/8", b"34")),
        ("bytes=-3", (206, "bytes 5-7/8", b"234")),
        ("bytes=9-", (200, None, b"OggS1234")),
        ("lines=1", (200, None, b"OggS1234")),
        (None, (200, None, b"OggS1234")),
    ],
)
async def test_a_recording_is_served_in_the_part_that_is_asked_for(
    client, token_for, memory, me, db, asked, expected
):
    said = await memory.add(me, "user", "a voice note")
    await media.store(db, me.id, said.id, "ogg", b"OggS1234")
    await token_for(me)
    async with client.get(f"/messages/{said.id}/media", headers={"Range": asked} if asked else {}) as got:
        assert (got.status, got.headers.get("Content-Range"), await got.read()) == expected
