"""Adding and keeping what a preview of /forget offers. Everyone here is fictional."""

import re

import pytest

from tests.fakes.model import Calls
from tests.support.helpers import user_texts


@pytest.mark.parametrize(
    "asked", ["forget about Sinta for good", "lupain soal Sinta selamanya", "/forget Sinta as well"]
)
async def test_a_phrase_offers_each_of_its_words_that_other_messages_have(sari, db, asked):
    await sari.ask("Sinta called")
    await sari.ask("Rendra wrote")
    preview = await sari.ask(asked)
    if not asked.startswith("/"):
        preview = (await sari.next_message()).text
    [number] = re.findall(r"(?:one of the words|katanya saja):\n(\d+)\. Sinta(?:\n\n|$)", preview)
    await sari.ask(f"/forget also {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == ["Rendra wrote"]


async def test_a_word_of_a_phrase_is_offered_as_a_name_though_the_phrase_was_said_before(sari, db):
    for text in ("Bintang called", "hotel itu berbintang lima", "forget about Bintang too"):
        await sari.ask(text)
    await sari.next_message()
    [number] = re.findall(r"(\d+)\. Bintang\n", await sari.ask("/forget Bintang too"))
    await sari.ask(f"/forget also {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == ["hotel itu berbintang lima"]


async def test_an_offer_that_was_added_can_be_kept_and_added_again(sari, db):
    for text in ("the blue kayak sank", "my kayak is red"):
        await sari.ask(text)
    [number] = re.findall(r"(\d+)\. kayak\n", await sari.ask("/forget blue kayak"))
    for verb, count in [("also", 4), ("keep", 2), ("also", 4), ("keep", 2)]:
        assert f"would go (messages: {count}," in await sari.ask(f"/forget {verb} {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == ["my kayak is red"]


@pytest.mark.parametrize("offer", ["kayak\n", "my kayak is red"], ids=["word", "message"])
async def test_an_offer_that_was_kept_is_added_at_the_first_asking(sari, db, clock, offer):
    for text in ("the blue kayak sank", "my kayak is red"):
        await sari.ask(text)
        clock.advance(hours=3)
    [number] = re.findall(rf"(\d+)\. {offer}", await sari.ask("/forget blue kayak"))
    for text in (f"/forget keep {number}", f"/forget also {number}", "/confirm"):
        await sari.ask(text)
    assert await user_texts(db) == []


@pytest.mark.parametrize(("is_kept_again", "left"), [(False, []), (True, ["my kayak is red"])])
async def test_a_kept_word_is_the_same_word_in_another_case(sari, model, db, is_kept_again, left):
    for text in ("the blue kayak sank", "my kayak is red"):
        await sari.ask(text)
    [number] = re.findall(r"(\d+)\. kayak\n", await sari.ask("/forget blue kayak"))
    await sari.ask(f"/forget keep {number}")
    answers = iter([Calls([("offer_to_forget", {"what": "Kayak", "is_added": True})]), "Look below."])
    model.reply = lambda _: next(answers)
    await sari.ask("that boat as well")
    assert "Kept, as you asked" not in (await sari.next_message()).text
    if is_kept_again:
        await sari.ask(f"/forget keep {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == left


@pytest.mark.parametrize(
    ("verbs", "left"), [(["also"], []), (["also", "keep"], ["[…] The roof leaks again.", "he was so rude"])]
)
async def test_keeping_the_rest_of_an_exchange_does_not_spare_what_was_asked_for(sari, db, verbs, left):
    for text in ("Rendra shouted. The roof leaks again.", "he was so rude"):
        await sari.ask(text)
    [number] = re.findall(r"(\d+)\. .* / he was so rude", await sari.ask("/forget Rendra"))
    for verb in verbs:
        await sari.ask(f"/forget {verb} {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == left


async def test_an_exchange_that_goes_for_another_reason_is_not_called_kept(sari):
    for text in ("Rendra shouted. The roof leaks again.", "he was so rude"):
        await sari.ask(text)
    preview = await sari.ask("/forget Rendra")
    [exchange] = re.findall(r"(\d+)\. .* / he was so rude", preview)
    [whole] = re.findall(r"only a part:\n(\d+)", preview)
    await sari.ask(f"/forget also {whole}")
    preview = await sari.ask(f"/forget keep {exchange}")
    assert ("Rendra shouted. The roof leaks again." in preview, "Kept" in preview) == (True, False)


async def test_a_name_that_was_never_said_offers_nothing(sari):
    await sari.ask("good morning")
    assert "one of the words" not in await sari.ask("/forget Sinta Maharani")


@pytest.mark.parametrize("name", ["Sinta Maharani", "sinta maharani"])
async def test_a_part_of_a_name_is_offered_though_only_a_reminder_has_it(sari, name):
    await sari.ask("/remind tomorrow 9am call Sinta")
    await sari.ask("Sinta Maharani rang")
    [number] = re.findall(r"(\d+)\. [Ss]inta\n", await sari.ask(f"/forget {name}"))
    assert "call Sinta" in await sari.ask(f"/forget also {number}")


async def test_the_last_word_of_a_long_phrase_is_offered(sari):
    await sari.ask("Rendra rang")
    preview = await sari.ask("/forget tedious quarrel regarding purple fence paint colour Rendra")
    assert preview.endswith("just one of the words:\n1. Rendra")


async def test_what_was_asked_for_is_not_offered_as_like_an_added_word(sari):
    for text in ("Rendra rang", "Rendro wrote"):
        await sari.ask(text)
    [number] = re.findall(r"(\d+)\. rendro\b", await sari.ask("/forget Rendra"))
    preview = await sari.ask(f"/forget also {number}")
    assert ("Rendro wrote" in preview, "rendra" in preview) == (True, False)


async def test_whole_messages_are_taken_back_and_not_called_kept(sari, db):
    await sari.ask("Rendra shouted. The roof leaks again.")
    [number] = re.findall(r"only a part:\n(\d+)", await sari.ask("/forget Rendra"))
    await sari.ask(f"/forget also {number}")
    assert "Kept" not in await sari.ask(f"/forget keep {number}")
    await sari.ask("/confirm")
    assert await user_texts(db) == ["[…] The roof leaks again."]


async def test_what_was_kept_can_be_added_after_its_word_was_taken_back(sari):
    for text in ("the blue kayak sank", "/remind tomorrow 9am collect the kayak"):
        await sari.ask(text)
    [word] = re.findall(r"(\d+)\. kayak\b", await sari.ask("/forget blue kayak"))
    [reminder] = re.findall(r"(\d+)\. collect the kayak", await sari.ask(f"/forget also {word}"))
    assert "collect the kayak" not in await sari.ask(f"/forget keep {reminder} {word}")
    assert "collect the kayak" in await sari.ask(f"/forget also {reminder}")


async def test_a_word_in_what_is_left_of_a_message_is_offered(sari):
    await sari.ask("Sinta Maharani rang. Sinta owes me money.")
    assert re.search(r"just one of the words:\n\d+\. Sinta\n\n", await sari.ask("/forget Sinta Maharani"))
