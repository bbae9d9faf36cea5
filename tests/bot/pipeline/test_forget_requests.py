"""Asking to forget in talk, with or without the tool. Everyone here is fictional."""

import re

import pytest

from tests.fakes.model import Calls
from tests.support.helpers import user_texts


@pytest.mark.parametrize(
    ("request_", "left"),
    [
        ("forget that", "Sinta called"),
        ("lupain yg tadi ya", "Sinta called"),
        ("lupain soal Sinta dong", "I owe money"),
        ("please forget about Sinta", "I owe money"),
    ],
)
async def test_asking_in_words_starts_the_preview_and_erases_nothing(sari, db, request_, left):
    await sari.ask("Sinta called")
    await sari.ask("I owe money")
    await sari.ask(request_)
    assert "/confirm" in (await sari.next_message()).text
    assert await user_texts(db) == ["Sinta called", "I owe money", request_]
    await sari.ask("/confirm")
    assert await user_texts(db) == [left]


async def test_asking_twice_means_the_same_and_an_expired_preview_says_so(sari, db, clock):
    await sari.ask("I owe money")
    for answer in ("no", "/confirm"):
        await sari.ask("forget that, it's private")
        await sari.next_message()
        await sari.ask(answer)
    assert "I owe money" not in await user_texts(db)
    assert "expired" in await sari.ask("/forget keep 2")


async def test_a_model_can_only_offer_to_forget(sari, model, db):
    await sari.ask("Sinta called")
    answers = iter([Calls([("offer_to_forget", {"what": "Sinta"})]), "Here is what would go."])
    model.reply = lambda _: next(answers)
    assert await sari.ask("wipe my ex from your mind") == "Here is what would go."
    assert "Sinta called" in (await sari.next_message()).text
    assert len(await user_texts(db)) == 2
    await sari.ask("/confirm")
    assert await user_texts(db) == []


async def test_an_idiom_starts_no_preview(sari):
    for text in (
        "forget it",
        "forget about it",
        "lupain aja",
        "forget that, I will cook tonight",
        "I always forget about lunch",
    ):
        await sari.ask(text)
    assert "nothing to confirm" in await sari.ask("/confirm")


async def test_a_request_that_finds_nothing_closes_the_preview_before_it(sari, model, db):
    await sari.ask("Sinta called")
    await sari.ask("/forget Sinta")
    answers = iter([Calls([("offer_to_forget", {"what": "2020-03-05"})]), "Let me look."])
    model.reply = lambda _: next(answers)
    await sari.ask("what I really want gone is all of the day that I lost my job")
    told = (await sari.next_message()).text
    assert ("nothing to erase" in told, "place of your earlier request" in told) == (True, True)
    assert "nothing to confirm" in await sari.ask("/confirm")
    assert "Sinta called" in await user_texts(db)


@pytest.mark.parametrize(("is_added", "left"), [(True, []), (False, ["Sinta called"])])
async def test_a_second_request_adds_to_the_preview_or_says_it_replaces_it(sari, model, db, is_added, left):
    for text in ("Sinta called", "Rendra wrote", "/forget Sinta"):
        await sari.ask(text)
    answers = iter([Calls([("offer_to_forget", {"what": "Rendra", "is_added": is_added})]), "Look below."])
    model.reply = lambda _: next(answers)
    await sari.ask("and Rendra")
    preview = (await sari.next_message()).text
    assert ("place of your earlier request" in preview) != is_added
    assert "My answer to your request would go" in preview
    assert re.search(r"\(messages: .*?\)", await sari.ask("/confirm"))[0] in preview
    assert await user_texts(db) == left


async def test_a_request_is_told_when_only_it_has_the_words(sari):
    await sari.ask("Sinta called")
    await sari.ask("forget about Zorro")
    assert (await sari.next_message()).text.startswith("I found that nowhere but in your request.")


async def test_a_preview_counts_the_reply_to_a_request_that_only_loses_a_part(sari, model):
    await sari.ask("Sinta called")
    answers = iter([Calls([("offer_to_forget", {"what": "Sinta"})]), "Look below."])
    model.reply = lambda _: next(answers)
    await sari.ask("The garden needs rain this week. Kindly drop Sinta from your notes. Dinner was lovely.")
    preview = (await sari.next_message()).text
    assert re.search(r"\(messages: 3.*parts of messages: 1.*?\)", await sari.ask("/confirm"))[0] in preview
