"""Model trouble gets the right response."""

import pytest
from aiohttp import web

from bot.locales import Translator
from memory.learning.writeback import outcomes
from memory.models.builtin_model import chosen
from tests.fakes.chat import until
from tests.fakes.model import error, fact
from tests.support import files
from tests.support.helpers import archived, eventually, known, learned


async def retry_at_once(db, user, count):
    async def has_arrived():
        await db.execute("UPDATE inbox SET due_at = now() WHERE due_at > now()")
        return len(user.received) >= count

    await eventually(has_arrived, 40)


async def test_a_cut_off_reply_says_so_outside_the_conversation(sari, model, db):
    model.reply = lambda _: ("Once upon a", "length")
    assert await sari.ask("a story") == "Once upon a\n\n(I ran out of room there. Ask me to go on.)"
    assert await db.fetchval("SELECT text FROM messages WHERE role = 'assistant'") == "Once upon a"


async def test_a_prompt_that_overflows_is_made_smaller(sari, model, memory, me):
    await archived(memory, me, *[f"note {number} on the garden " * 12 for number in range(40)])
    model.reply = lambda prompt: (
        error(400, "maximum context length") if len(prompt.everything) > 2500 else "Fine."
    )
    assert await sari.ask("how is the garden?") == "Fine."
    assert "on the garden" in model.replies[-1].everything


@pytest.mark.parametrize("status", [400, 401, 403, 404, 502])
async def test_a_message_that_the_model_chokes_on_costs_no_other_its_answer(sari, model, db, status):
    model.reply = lambda prompt: (
        error(status, "no") if "poison" in prompt.everything else f"Re: {prompt.last}"
    )
    await sari.say("poison")
    await sari.say("and hello")
    await retry_at_once(db, sari, 2 + (status == 502))
    assert "couldn't get an answer" in sari.received[-2].text
    assert sari.received[-1].text == "Re: and hello"
    await sari.ask("and again")
    assert ("user", "and hello") in model.replies[-1].turns


@pytest.mark.parametrize(
    "refusal",
    [
        lambda _: web.Response(
            status=403, text="<html>Blocked by our firewall</html>", content_type="text/html"
        ),
        lambda said: error(400, f"Invalid input: {said}"),
    ],
)
async def test_a_refusal_of_one_message_is_not_blamed_on_the_key(sari, model, db, caplog, refusal):
    model.reply = lambda prompt: refusal(prompt.last) if "api key" in prompt.last else "Fine."
    assert "set it aside" in await sari.ask("where is my api key")
    assert await sari.ask("hello") == "Fine."
    assert "Nothing is wrong." in await sari.ask("/status")
    assert "not one message" in caplog.text
    assert "API_KEY" not in caplog.text
    await learned(db)
    assert not any("api key" in each.said for each in model.writebacks)


async def test_a_reply_without_memory_says_so(sari, model):
    await sari.ask("/persona manner use the forbidden word")
    model.reply = lambda prompt: error(403, "Blocked") if "forbidden" in prompt.everything else "Fine."
    assert await sari.ask("hello") == f"Fine.\n\n{Translator('en')('notice.without_memory')}"


async def test_a_reply_that_a_firewall_refuses_to_be_sent_back_is_set_aside(sari, model, db, me):
    def behind_firewall(answer):
        return lambda prompt: error(403, "Blocked") if "forbidden" in prompt.everything else answer(prompt)

    model.reply = behind_firewall(
        lambda prompt: "A forbidden word." if prompt.last.endswith("rude") else "Fine."
    )
    model.writeback = behind_firewall(model.writeback)
    model.notes = {"Bimo": {"facts": [fact("My dog is Bimo", "dog", "Bimo")]}}
    await sari.ask("say something rude")
    assert await sari.ask("My dog is Bimo") == f"Fine.\n\n{Translator('en')('notice.without_recent')}"
    assert model.replies[-2].turns == [("user", "My dog is Bimo")]
    asked = len(model.replies)
    assert (await sari.ask("ok then"), len(model.replies)) == ("Fine.", asked + 1)
    await learned(db)
    assert await known(db, me) == ["dog: Bimo"]


@pytest.mark.parametrize("status", [402, 429])
async def test_a_limit_that_only_a_tiny_request_gets_under_is_waited_out(sari, model, db, status):
    model.reply = lambda prompt: "Hi." if prompt.last == "Hi" else error(status, "Not enough")
    await sari.ask("tell me a story")
    await db.execute("UPDATE inbox SET failures = 9, due_at = now()")
    await eventually(lambda: db.fetchval("SELECT failures > 9 FROM inbox"))
    model.reply = lambda _: "Once upon a time."
    await retry_at_once(db, sari, 2)
    assert sari.received[-1].text == "Once upon a time."


@pytest.mark.parametrize(("is_down", "left"), [(False, 0), (True, 1)])
async def test_learning_gives_up_on_a_message_only_if_others_get_through(
    memory, me, model, chat_model, db, is_down, left
):
    model.writeback = lambda _: error(403, "Blocked")
    model.reply = model.writeback if is_down else model.reply
    await memory.add(me, "user", "I love jazz")
    for _ in range(9):
        await db.execute("UPDATE unlearned SET due_at = now()")
        await memory.learn(me, chat_model)
    assert await db.fetchval("SELECT count(*) FROM unlearned") == left


async def test_a_message_that_learning_is_refused_costs_the_next_nothing(memory, me, model, chat_model, db):
    model.notes = {"Tofu": {"facts": [fact("My cat is Tofu", "cat", "Tofu")]}}
    working = model.writeback
    model.writeback = lambda prompt: error(403, "Blocked") if "DROP" in prompt.last else working(prompt)
    for text in ("what does DROP TABLE do", "My cat is Tofu"):
        await memory.add(me, "user", text)
        await memory.add(me, "assistant", "DROP is a command.")
    for _ in range(13):
        await db.execute("UPDATE unlearned SET due_at = now()")
        await memory.learn(me, chat_model)
    assert await known(db, me) == ["cat: Tofu"]
    assert (await outcomes.tally(db, me.id, memory.clock())).rejected == {"refused": 1}


async def test_older_talk_that_a_firewall_has_begun_to_refuse_is_left_behind(sari, model):
    for text in ("where is /etc/passwd", "thanks", "lunch?"):
        await sari.ask(text)
    model.reply = lambda prompt: error(403, "Blocked") if "passwd" in prompt.everything else "Fine."
    assert "I go on without them" in await sari.ask("soup then")
    calls = len(model.replies)
    assert (await sari.ask("or rice"), len(model.replies)) == ("Fine.", calls + 1)


async def test_a_refusal_that_passes_sets_no_talk_aside(sari, model, db):
    await sari.ask("we go to Bali")
    refusals = [error(403, "Blocked"), error(403, "Blocked")]
    model.reply = lambda prompt: refusals.pop() if refusals and prompt.last != "Hi" else "Fine."
    assert await sari.ask("in June") == "Fine."
    assert not await db.fetchval("SELECT bool_or(is_aside) FROM messages")


async def test_a_reply_that_only_got_under_a_rate_limit_blames_no_memory(sari, model, db):
    model.reply = lambda prompt: error(429, "Slow down") if prompt.notes else "Fine."
    await sari.say("hello")
    await retry_at_once(db, sari, 2)
    assert "only very short requests" in sari.received[-1].text


async def test_a_photo_that_a_firewall_refuses_holds_up_nothing(sari, model, db):
    model.photo = lambda _: error(403, "Blocked")
    await sari.send_file("a.jpg", files.jpeg(), "look")
    await retry_at_once(db, sari, 2)
    assert [each.text[:17] for each in sari.received] == ["My language model", "Reply 2."]


async def test_an_outage_that_comes_as_a_400_is_waited_out_and_reaches_the_owner(sari, budi, model, db):
    await sari.ask("/help")
    working, model.reply = model.reply, lambda _: error(400, "This organization is suspended")
    assert "I'll answer it" in await budi.ask("hello")
    await retry_at_once(db, sari, 2)
    assert sari.received[-1].text.startswith("The language model keeps failing")
    model.reply = working
    await retry_at_once(db, budi, 2)
    assert budi.received[-1].text.startswith("Reply")


async def test_the_owner_hears_once_of_spent_credit_and_status_shows_it_until_it_is_over(
    sari, budi, model, db
):
    await sari.ask("hello")
    working, model.reply = model.reply, lambda _: error(402, "No credit")
    assert "credit" not in await budi.ask("hello")
    assert "out of credit" in (await sari.next_message()).text
    await budi.say("anyone?")
    await until(lambda: model.replies[-1].last.endswith("anyone?"), "another attempt")
    assert "out of credit" in await sari.ask("/status")
    assert await budi.ask("/status") == f"Model: {chosen(None).source}\nYour tokens this month: 0"

    model.reply = working
    await retry_at_once(db, budi, 3)
    status = await sari.ask("/status")
    assert "Your tokens this month: 110\nEveryone's tokens this month: " in status
    assert "Nothing is wrong." in status
