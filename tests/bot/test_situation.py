"""What the model is told of the moment, in a prompt that a server can cache. Everyone here is fictional."""

import os.path
from itertools import pairwise
from statistics import median

from memory.models.profile import ModelProfile
from memory.text import count_tokens
from tests.fakes.model import fact
from tests.support import files
from tests.support.helpers import archived, dump, learned, let_time_pass


async def test_a_running_conversation_repeats_the_start_of_its_prompts(
    bot, sari, model, memory, me, db, clock
):
    vars(bot.models)["chat_profile"] = ModelProfile(context_tokens=8000)
    await archived(memory, me, *[f"I sowed row {number} of the allotment with beans" for number in range(30)])
    await let_time_pass(memory, me)
    model.reply = lambda _: "That sounds like a good morning's work. What will you put in the next one?"
    for number in range(30):
        clock.advance(minutes=2)
        await sari.ask(f"Just weeded row {number} of the allotment, and my back is feeling it")
    assert all("<memories>" in prompt.notes for prompt in model.replies)
    assert len({prompt.system for prompt in model.replies}) == 1
    sizes = [
        (count_tokens(os.path.commonprefix([earlier, later])), count_tokens(later))  # noqa: RUF071
        for earlier, later in pairwise(prompt.everything for prompt in model.replies)
    ]
    assert median(shared / whole for shared, whole in sizes) > 0.6
    assert max(whole - shared for shared, whole in sizes) < 1500
    moves = [earlier.turns[0] != later.turns[0] for earlier, later in pairwise(model.replies[19:])]
    assert moves.count(True) <= 4
    assert "The app wrote these" not in await dump(db)


async def test_turns_are_dated_after_a_pause_and_not_otherwise(sari, model, clock):
    await sari.ask("morning")
    clock.advance(minutes=10)
    await sari.ask("on the bus")
    assert model.replies[-1].turns[0] == ("user", "morning")
    clock.advance(hours=2)
    await sari.ask("at my desk")
    await sari.ask("bored")
    assert [text for role, text in model.replies[-1].turns if role == "user"] == [
        "[Thursday 12 November 2026, 09:30]\n\nmorning",
        "on the bus",
        "[Thursday 12 November 2026, 11:40]\n\nat my desk",
        "bored",
    ]
    assert "new conversation" not in model.replies[-1].notes


async def test_a_new_conversation_opens_with_the_last_and_what_has_come_due(sari, model, db, clock):
    model.notes = {
        "audition": {
            "facts": [
                fact("audition is tomorrow", "date", "tomorrow", "audition", "event", when="2026-11-13"),
                fact("recital is on 20 March", "date", "20 March", "recital", "event", when="2027-03-20"),
            ]
        }
    }
    await sari.ask("my audition is tomorrow, and the recital is on 20 March")
    await learned(db)
    clock.advance(hours=4)
    await sari.ask("hm")
    assert "come due" not in model.replies[-1].notes
    clock.advance(days=7)
    await sari.ask("hi")
    prompt = model.replies[-1]
    assert prompt.turns[0][1].startswith("[Thursday 12 November 2026, 09:30]\n\nmy audition")
    assert "The last one ended 7 days ago, on Thursday 12 November 2026, 13:30" in prompt.notes
    [due] = (
        prompt.notes.partition("come due since your last conversation:\n")[2]
        .partition("\n\n")[0]
        .splitlines()
    )
    assert "audition, date: tomorrow, meaning 13 November 2026" in due
    await sari.ask("how are you?")
    assert not [words for words in ("come due", "new conversation") if words in model.replies[-1].notes]


async def test_talk_off_the_record_is_known_to_be(sari, model):
    for is_private in (True, False):
        await sari.ask("/private")
        await sari.ask("hello")
        assert ("This talk is off the record" in model.replies[-1].notes) == is_private


async def test_a_file_that_could_not_be_read_is_known_of_for_a_while(sari, budi, model, clock):
    await sari.upload("fine.txt", b"Buy rice.")
    await sari.ask("got it?")
    assert "could not be read" not in model.replies[-1].notes
    notice = await sari.upload("torn.jpg", files.jpeg()[:200])
    await sari.ask("what do you think?")
    assert f'so you have not seen or heard it. They were told: "{notice}"' in model.replies[-1].notes
    await budi.ask("hello")
    clock.advance(hours=1)
    await sari.ask("anyway")
    assert not [prompt for prompt in model.replies[-2:] if "could not be read" in prompt.notes]


async def test_an_erasure_is_known_to_wait_until_it_is_called_off(sari, model):
    await sari.ask("I dented the car")
    await sari.ask("/forget dented")
    await sari.ask("is it gone?")
    assert "Nothing is erased until they send /confirm" in model.replies[-1].notes
    await sari.ask("/cancel")
    await sari.ask("never mind")
    assert "/confirm" not in model.replies[-1].notes
