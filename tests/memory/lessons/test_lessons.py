"""Being corrected."""

from memory import lessons
from tests.fakes.model import fact, lesson
from tests.support.helpers import let_time_pass, prompt_for


async def rules(db, me):
    return [each.rule for each in await lessons.in_force(db, me.id)]


async def test_a_lesson_keeps_both_messages_and_grows_when_repeated(tell, memory, db, me):
    mistake = await memory.add(me, "assistant", "Hi there 🎉")
    correction = await tell(
        "stop using emoji", lessons=[lesson("stop using emoji", "No emoji.", importance=2)]
    )
    source = await db.fetchrow("SELECT mistake_id, message_id FROM lesson_sources")
    assert tuple(source) == (mistake.id, correction.id)
    await tell(
        "jangan pakai emoji", lessons=[lesson("jangan pakai emoji", "Jangan pakai emoji.", importance=2)]
    )
    [learned] = await lessons.in_force(db, me.id)
    assert (learned.rule, learned.importance, learned.pinned) == ("No emoji.", 4, True)


async def test_a_reversed_instruction_replaces_the_old_one_each_time(tell, db, me):
    for said, rule in [
        ("stop using emoji", "Never use emoji."),
        ("actually you can use emoji again", "Use emoji."),
        ("no, stop with the emoji", "Never use emoji."),
    ]:
        await tell(said, lessons=[lesson(said, rule)])
        assert await rules(db, me) == [rule]


async def test_a_model_can_name_the_rule_that_is_reversed_only_with_the_users_backing(tell, model, db, me):
    await tell("keep it short", lessons=[lesson("keep it short", "Keep it short.")])
    await tell("call me Kak", lessons=[lesson("call me Kak", "Call them Kak.", replaces=1)])
    assert model.writebacks[-1].last.startswith("RULE 1: Keep it short.\n")
    said = "actually, give me detailed answers"
    await tell(said, lessons=[lesson(said, "Give detailed answers.", replaces=1)])
    assert await rules(db, me) == ["Call them Kak.", "Give detailed answers."]


async def test_an_older_instruction_processed_later_does_not_win(tell, db, me, clock):
    await tell("you can use emoji again", lessons=[lesson("use emoji", "Use emoji.")])
    clock.advance(days=-9)
    await tell("stop using emoji", lessons=[lesson("stop using emoji", "Never use emoji.")])
    assert await rules(db, me) == ["Use emoji."]


async def test_a_corrected_fact_is_a_lesson_until_the_fact_changes(tell, memory, db, me):
    said = "no, I live in Bogor, not Depok"
    await tell(
        said,
        fact(said, "lives in", "Bogor"),
        lessons=[lesson(said, "They live in Bogor, not Depok.")],
        after="Depok!",
    )
    await let_time_pass(memory, me)
    assert "- They live in Bogor" in (await prompt_for(memory, me, "nice weather"))[0].text
    await tell("I moved to Solo", fact("I moved to Solo", "lives in", "Solo"))
    assert await rules(db, me) == []


async def test_swapping_two_names_reverses_the_rule(tell, db, me):
    for said in ("call me Kak, not Bu", "call me Bu, not Kak"):
        await tell(said, lessons=[lesson(said, said)])
    assert await rules(db, me) == ["call me Bu, not Kak"]


async def test_a_plain_instruction_is_kept_even_if_the_model_passes_it_over(tell, db, me):
    for said in (
        "don't worry, be happy",
        "call me later",
        "from now on I run daily",
        "ugh, please stop using emoji",
    ):
        await tell(said)
    assert await rules(db, me) == ["please stop using emoji"]
