"""Closed by default; codes; linking, merging and unlinking."""

import re
from datetime import timedelta

import pytest

from bot.store import accounts, codes
from memory import archive, people
from tests.fakes.model import fact, lesson
from tests.support.helpers import dump, emptied, learned


async def link_line(user):
    return re.search(r"/link [0-9A-Z-]{19}", await user.ask("/link"))[0]


@pytest.mark.parametrize("service", ["telegram", "discord"])
async def test_a_stranger_is_refused_once_and_leaves_no_words(
    bot, sari, model, db, telegram, discord, service
):
    stranger = {"telegram": telegram, "discord": discord}[service].user(99)
    assert "private companion" in await stranger.ask("hello, xylophone")
    await stranger.say("xylophone again")
    await stranger.say("/search xylophone")
    assert "wrong" in await stranger.ask("/link XYLOPHONE")

    assert len(stranger.received) == 2
    assert model.replies == []
    assert "xylophone" not in (await dump(db)).lower()
    assert await people.everyone(db) == []


async def test_nothing_is_answered_in_a_group(sari, discord, model):
    on_discord = discord.user(4)
    for user in (sari, on_discord):
        await user.say_in_group("hello all")
        await user.ask("hello you")
    assert [prompt.last for prompt in model.replies] == ["hello you", "hello you"]


async def test_the_allow_list_names_a_person_or_makes_a_new_one(sari, budi, discord, db):
    for user in (sari, budi, discord.user(3, "Budi"), discord.user(4)):
        await user.ask("/start")
    handles = {
        person.name: [account.handle for account in await accounts.of_person(db, person.id)]
        for person in await people.everyone(db)
    }
    assert handles == {"me": ["telegram:1", "discord:4"], "Budi": ["telegram:2"], "Budi 2": ["discord:3"]}


async def test_calling_yourself_me_does_not_make_you_the_owner(bot, discord, db):
    await discord.user(3, "Me").ask("/start")
    assert [(person.name, person.is_owner) for person in await people.everyone(db)] == [("Me 2", False)]


async def test_a_code_links_once_and_the_other_accounts_are_told(budi, discord, model, db):
    await budi.ask("my cat is Oyen")
    line = await link_line(budi)
    assert "memory of Budi" in budi.received[-1].text
    newcomer = discord.user(50, "budi_d")

    assert await newcomer.ask(line.lower()) == "Linked. This account now opens the memory of Budi."
    assert "Discord account budi_d has just been linked" in (await budi.next_message()).text
    assert "wrong, used or expired" in await discord.user(51).ask(line)

    await newcomer.ask("and my cat?")
    assert ("user", "my cat is Oyen") in model.replies[-1].turns
    await emptied(db, "outbox")
    assert line.split()[1] not in (await dump(db)).upper()


async def test_a_code_expires(sari, discord, clock):
    line = await link_line(sari)
    clock.advance(minutes=16)
    assert "expired" in await discord.user(50).ask(line)


@pytest.mark.parametrize("guesser", [2, 50], ids=["known", "stranger"])
async def test_wrong_guesses_shut_out_even_the_right_code_for_a_while(bot, telegram, db, me, clock, guesser):
    code = await codes.issue(db, me.id, clock() + timedelta(days=1))
    user = telegram.user(guesser)
    for _ in range(5):
        assert "wrong" in await user.ask("/link AAAA-AAAA-AAAA-AAAA")
    assert "Too many" in await user.ask(f"/link {code}")
    clock.advance(minutes=16)
    assert "Linked" in await user.ask(f"/link {code}")


async def test_two_histories_merge_only_after_confirming_and_lose_nothing(sari, discord, model, db, clock):
    model.notes = {
        "Bandung": {"facts": [fact("I live in Bandung", "lives in", "Bandung")], "feelings": ["stressed"]},
        "Jakarta": {"facts": [fact("I moved to Jakarta", "lives in", "Jakarta")]},
        "brief": {"lessons": [lesson("be brief", "Be brief.")]},
    }
    other = discord.user(3)
    await other.ask("I live in Bandung")
    await other.ask("be brief")
    await sari.ask("I moved to Jakarta")
    await learned(db)
    await emptied(db, "unembedded")
    before = await db.fetch("SELECT id, text, account_id FROM messages ORDER BY id")

    assert "/confirm" in await other.ask(await link_line(sari))
    assert len(await people.everyone(db)) == 2
    assert "nothing to confirm" in await sari.ask("/confirm")
    assert "Linked" in await other.ask("/confirm")
    assert "has just been linked" in (await sari.next_message()).text

    [owner] = await people.everyone(db)
    assert owner.is_owner
    assert await db.fetch("SELECT id, text, account_id FROM messages ORDER BY id") == before
    assert await archive.size(db, owner.id) == 6
    assert "I live in Bandung" in await sari.ask("/search Bandung")
    assert "Be brief." in await sari.ask("/lessons")
    assert "under pressure" in await sari.ask("/mood")
    known = await other.ask("/memory")
    assert "lives in: Jakarta" in known
    assert "Bandung" not in known


async def test_a_confirmation_runs_out(sari, budi, clock, db):
    for user in (sari, budi):
        await user.ask("hello")
    await budi.ask(await link_line(sari))
    clock.advance(minutes=11)
    assert "nothing to confirm" in await budi.ask("/confirm")
    assert len(await people.everyone(db)) == 2


async def test_an_owner_without_history_who_uses_a_code_does_not_hand_over_ownership(sari, budi, db):
    assert "memory of Budi" in await sari.ask(await link_line(budi))
    assert {person.name: person.is_owner for person in await people.everyone(db)} == {
        "me": True,
        "Budi": False,
    }


async def test_unlink_leaves_the_memory_behind_and_spares_the_last_account(sari, discord, model, db, me):
    on_discord = discord.user(4)
    await sari.ask("hello")
    await on_discord.ask("my locker is number 41")
    assert "Unlinked" in await on_discord.ask("/unlink")
    assert "has been unlinked" in (await sari.next_message()).text

    assert "only account" in await sari.ask("/unlink")
    assert "locker is number 41" in await sari.ask("/search locker")
    # The allow list still lets it in, but no longer as the owner.
    await on_discord.ask("what is my locker?")
    assert "41" not in model.replies[-1].everything


async def test_one_persons_memory_never_reaches_another(sari, budi, model, db):
    model.notes = {
        "Bimo": {"facts": [fact("my dog is Bimo", "dog", "Bimo")], "lessons": [lesson("Bimo", "Bimo!")]}
    }
    await sari.ask("my dog is Bimo")
    await learned(db)
    await emptied(db, "unembedded")
    await budi.ask("what is my dog called?")
    assert "Bimo" not in model.replies[-1].everything
    for command in ("/search dog", "/memory", "/lessons", "/threads"):
        assert "Bimo" not in await budi.ask(command)
        assert "Bimo" in await sari.ask(command)


async def test_one_tap_on_somebodys_link_does_not_give_them_a_history(sari, budi, db):
    await sari.ask("my salary is secret")
    code = (await link_line(budi)).split()[1]
    assert "every account of Budi will see all of it" in await sari.ask(f"/start {code}")
    assert "salary" not in await budi.ask("/search salary")


async def test_a_display_name_cannot_take_a_memory_that_is_kept_for_someone_else(budi, discord, db):
    await discord.user(3, "budi").ask("/start")
    await budi.ask("/start")
    assert [person.name for person in await people.everyone(db)] == ["Budi", "budi 2"]


@pytest.mark.parametrize("form", ["{}", "Send me this:\n/link {}\nIt works once"])
async def test_a_pasted_code_links_and_is_never_archived(sari, budi, db, form):
    code = (await link_line(sari)).split()[1]
    await budi.say(form.format(code), forwarded=True)
    assert "Linked" in (await budi.next_message()).text
    assert await db.fetchval("SELECT count(*) FROM messages") == 0
