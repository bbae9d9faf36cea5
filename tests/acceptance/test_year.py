"""A year with one fictional person, on both platforms, with a restart every month."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from memory.learning import consolidation
from tests.fakes.model import entity, fact, lesson, verdict
from tests.support.helpers import emptied, learned, let_time_pass, release_stopped_work
from tests.support.serving import serving

STRESSED = "They have been stressed"


@dataclass(frozen=True)
class Month:
    asks: str
    says: dict = field(default_factory=dict)  # each message, a day apart, and what the model proposes for it
    from_now_on: tuple = ()  # in this month's prompt and every later one,
    no_longer: tuple = ()  # until a month names it here
    only_now: tuple = ()
    not_now: tuple = ()


def told(text, *details, **fields):
    return {text: {"facts": [fact(text, *details, **fields)]}}


def taught(text, rule, **fields):
    return {text: {"lessons": [lesson(text, rule, **fields)]}}


YEAR = [
    Month(
        says=told("I'm Sari", "name", "Sari")
        | told("I live in Bandung", "lives in", "Bandung")
        | told("I work at Telkom", "employer", "Telkom"),
        asks="what should I cook?",
        from_now_on=("- name: Sari", "- lives in: Bandung", "- employer: Telkom"),
    ),
    Month(
        says=told("anjingku namanya Bimo", "dog", "Bimo")
        | told("I drive a red car", "owns", "red car", kind="possession"),
        asks="ada ide buat akhir pekan?",
        from_now_on=("- dog: Bimo", "- owns: red car"),
    ),
    Month(
        says={
            f"deadline {day} and no sleep": {"feelings": ["stressed"], "topic": "deadline"}
            for day in range(6)
        },
        asks="any advice?",
        only_now=(STRESSED, "They are drained by: deadline."),
    ),
    Month(
        says=taught("no, stop using emoji with me", "Never use emoji.")
        | taught("keep answers short", "Keep answers short."),
        asks="what is new?",
        from_now_on=("- Never use emoji.", "- Keep answers short."),
        not_now=(STRESSED, "drained"),
    ),
    Month(
        says=told("I moved to Jakarta", "lives in", "Jakarta"),
        asks="where did I live before?",
        from_now_on=("- lives in: Jakarta",),
        no_longer=("- lives in: Bandung",),
        only_now=(
            "- In the past, lives in: Bandung; changed on 10 May 2027",
            '(Outdated: "lives in: Bandung"',
        ),
    ),
    Month(
        says=told("my sister is a nurse", "job", "nurse", "sister")
        | {"if I worked at NASA I'd be rich": {"facts": [fact("I work at NASA", "employer", "NASA")]}},
        asks="what does my sister do?",
        from_now_on=("- sister, job: nurse",),
        not_now=("- job: nurse", "employer: NASA"),
    ),
    Month(
        says=told("sekarang aku kerja di Gojek", "company", "Gojek")
        | told("we got a second dog, Kopi", "dog", "Kopi"),
        asks="aku kerja di mana?",
        from_now_on=("- employer: Gojek", "- dog: Kopi"),
        no_longer=("- employer: Telkom",),
    ),
    Month(
        says={"I sold the car": {"facts": [verdict("I sold the car", "ended", "red car")]}}
        | told("the exam is next Friday", "date", "next Friday", "exam", "event"),
        asks="when is the exam?",
        no_longer=("- owns: red car",),
        only_now=("- exam, date: next Friday, meaning 13 August 2027",),
    ),
    Month(
        says={"sorry, my dog is Koko, not Kopi": {"entities": [entity("<Kopi>", "Koko", "pet", "is Koko")]}},
        asks="when was the exam?",
        from_now_on=("- dog: Koko",),
        no_longer=("- dog: Kopi",),
        only_now=("- In the past, exam, date: next Friday, meaning 13 August 2027; is over",),
    ),
    Month(asks="how was your day?", not_now=(STRESSED,)),
    Month(
        says=taught(
            "actually you can use emoji again", "Use emoji.", change="changed", number="Never use emoji"
        ),
        asks="tell me a story",
        from_now_on=("- Use emoji.",),
        no_longer=("- Never use emoji.",),
    ),
    Month(
        says=told("I moved back to Bandung", "lives in", "Bandung"),
        asks="what did I tell you about Telkom?",
        from_now_on=("- lives in: Bandung",),
        no_longer=("- lives in: Jakarta",),
        only_now=("January 2027", '(Outdated: "employer: Telkom" changed on 10 July 2027. Now it is'),
    ),
]


async def chat(user, text):
    """Until the reply, past any notice that the bot has been away."""
    await user.say(text)
    while not (await user.next_message()).text.startswith("Reply"):
        pass


async def test_a_year(memory, me, db, model, chat_model, telegram, discord, clock, tmp_path):
    users = [telegram.user(1, "Sari"), discord.user(4)]
    standing, gone = set(), set()
    for number, month in enumerate(YEAR, 1):
        clock.now = datetime(2027, number, 9, 10, tzinfo=ZoneInfo("Asia/Jakarta"))
        model.notes = month.says
        await release_stopped_work(db)
        async with serving(memory, chat_model, telegram, discord, tmp_path) as bot:
            await consolidation.consolidate(bot.background, me.id, memory.default_zone)
            for text in month.says:
                clock.now += timedelta(days=1)
                await chat(users[number % 2], text)
            await learned(db)
            await let_time_pass(memory, me, days=0)
            await emptied(db, "unembedded")
            await chat(users[1 - number % 2], month.asks)

        standing = standing - set(month.no_longer) | set(month.from_now_on)
        gone = (gone | set(month.no_longer)) - standing
        given = model.replies[-1].briefing
        assert [line for line in (*standing, *month.only_now) if line not in given] == [], (number, given)
        assert [line for line in (*gone, *month.not_now) if line in given] == [], (number, given)
