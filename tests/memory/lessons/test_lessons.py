"""Being corrected."""

from memory import lessons
from tests.fakes.model import fact, lesson
from tests.support.helpers import briefing_for, let_time_pass, rules


async def test_a_lesson_keeps_both_messages_and_grows_when_repeated(tell, memory, db, me):
    mistake = await memory.add(me, "assistant", "Hi there 🎉")
    correction = await tell(
        "stop using emoji", lessons=[lesson("stop using emoji", "No emoji.", importance=2)]
    )
    source = await db.fetchrow("SELECT mistake_id, message_id FROM lesson_sources")
    assert tuple(source) == (mistake.id, correction.id)
    await tell(
        "jangan pakai emoji",
        lessons=[lesson("jangan pakai emoji", "", importance=2, change="restated", number=1)],
    )
    [learned] = await lessons.in_force(db, me.id)
    assert (learned.rule, learned.importance, learned.pinned) == ("No emoji.", 4, True)


async def test_a_reversed_instruction_replaces_the_old_one_each_time(tell, db, me):
    for number, (said, rule) in enumerate(
        [
            ("stop using emoji", "Never use emoji."),
            ("I kind of miss the little faces", "Use emoji."),
            ("ok that was a mistake", "Never use emoji."),
        ]
    ):
        await tell(said, lessons=[lesson(said, rule, change="changed", number=min(number, 1))])
        assert await rules(db, me) == [rule]


async def test_a_rule_that_the_model_saw_and_left_stays_whatever_its_topic(tell, db, me):
    for said in ("never mention my mother", "never mention my father"):
        await tell(said, lessons=[lesson(said, said, topic="family")])
    assert await rules(db, me) == ["never mention my mother", "never mention my father"]


async def test_an_older_instruction_processed_later_does_not_win(tell, db, me, clock):
    await tell("you can use emoji again", lessons=[lesson("use emoji", "Use emoji.", topic="emoji")])
    clock.advance(days=-9)
    await tell("stop using emoji", lessons=[lesson("stop using emoji", "Never use emoji.", topic="emoji")])
    assert await rules(db, me) == ["Use emoji."]


async def test_a_corrected_fact_is_a_lesson_until_the_fact_changes(tell, memory, db, me):
    said = "no, I live in Bogor, not Depok"
    await tell(
        said,
        fact(said, "lives in", "Bogor"),
        lessons=[lesson(said, "They live in Bogor, not Depok.", about="fact")],
        after="Depok!",
    )
    await let_time_pass(memory, me)
    assert "- They live in Bogor" in await briefing_for(memory, me, "nice weather")
    await tell("I moved to Solo", fact("I moved to Solo", "lives in", "Solo"))
    assert await rules(db, me) == []
