"""The whole point: told on Telegram, asked a month later on Discord. Sari and Bimo are fictional."""

import itertools
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import asyncpg
import pytest

from memory.database.embedded import embedded_postgres
from tests.fakes.model import fact, lesson
from tests.support.forked import ForkedKenang
from tests.support.helpers import emptied, learned


@dataclass(frozen=True)
class Script:
    dog: str
    launch: str
    correction: str
    rule: str
    worry: str
    question: str
    openings: tuple[str, ...]
    subjects: tuple[str, ...]

    def small_talk(self):
        return [
            opening.format(subject) for opening, subject in itertools.product(self.openings, self.subjects)
        ]


ENGLISH = Script(
    dog="My dog is called Bimo",
    launch="The launch moves to 3 March because the printer is late.",
    correction="no, stop using emoji with me",
    rule="Never use emoji.",
    worry="I'm so stressed, I can't keep up with work",
    question="what did we decide about the launch last month?",
    openings=(
        "I was thinking about {} today", "what do you think of {}?", "we talked about {} at lunch",
        "I can't decide about {}", "last month I read about {}", "my friend keeps going on about {}",
        "tell me something about {}", "not much news on {}", "{} was late again", "did we ever get to {}?",
    ),
    subjects=(
        "the weather", "the football", "the new cafe", "the bus", "the garden",
        "the film", "the rent", "the meeting", "the recipe", "the holiday",
    ),
)  # fmt: skip
INDONESIAN = Script(
    dog="Anjingku namanya Bimo",
    launch="Peluncurannya diundur ke 3 Maret karena percetakannya telat.",
    correction="jangan, berhenti pakai emoji sama aku",
    rule="Jangan pernah pakai emoji.",
    worry="aku stres banget, kerjaan numpuk",
    question="apa yang kita putuskan soal peluncuran bulan lalu?",
    openings=(
        "tadi aku kepikiran {}", "menurutmu {} gimana?", "waktu makan siang kami bahas {}",
        "aku belum bisa putuskan soal {}", "bulan lalu aku baca soal {}", "temanku terus cerita soal {}",
        "ceritakan sesuatu tentang {}", "belum ada kabar soal {}", "{} telat lagi", "kita pernah bahas {}?",
    ),
    subjects=(
        "cuaca", "sepak bola", "kafe baru", "bus", "kebun", "film", "uang sewa", "rapat", "resep", "liburan",
    ),
)  # fmt: skip


@pytest.mark.parametrize(
    ("told", "asked"),
    [(ENGLISH, ENGLISH), (INDONESIAN, INDONESIAN), (ENGLISH, INDONESIAN), (INDONESIAN, ENGLISH)],
    ids=["en", "id", "en-then-id", "id-then-en"],
)
async def test_told_on_telegram_and_asked_a_month_later_on_discord(
    tmp_path, embedder, model, telegram, discord, told, asked
):
    kenang = ForkedKenang(tmp_path, **model.env)
    model.notes = {
        told.dog: {"facts": [fact(told.dog, "dog", "Bimo", kind="relationship")]},
        told.correction: {"lessons": [lesson(told.correction, told.rule)]},
        asked.worry: {"feelings": ["stressed"]},
    }
    on_telegram, on_discord = telegram.user(1001), discord.user(2002)
    # Start on the 12th of next month, so that the question comes in the month after.
    today = datetime.now(ZoneInfo("Asia/Jakarta"))
    told_on = (today.replace(day=1) + timedelta(days=32)).replace(day=12, hour=10)
    kenang.days_ahead = (told_on - today) / timedelta(days=1)
    telegram.now = discord.now = lambda: datetime.now(UTC) + timedelta(days=kenang.days_ahead)

    async with kenang.running(telegram, discord) as first_run:
        invite = (await kenang.ok("invite")).splitlines()[0]
        assert "Linked" in await on_telegram.ask(f"/start {invite}")
        for text in (told.dog, told.launch, told.correction):
            assert (await on_telegram.ask(text)).startswith("Reply")
        await on_discord.ask(re.search(r"/link \S+", await on_telegram.ask("/link"))[0])
        assert "discord:2002" in (await on_telegram.next_message()).text

    kenang.days_ahead += 31
    async with kenang.running(telegram, discord) as second_run:
        assert re.search("more than 24 hours|lebih dari 24 jam", (await on_telegram.next_message()).text)
        for text, user in zip([*asked.small_talk(), asked.worry], itertools.cycle([on_telegram, on_discord])):
            await user.ask(text)
        async with (
            embedded_postgres(kenang.folder / "home") as url,
            asyncpg.create_pool(url, min_size=1) as db,
        ):
            await learned(db)
            await db.execute("UPDATE unembedded SET due_at = now()")  # the first run may have left some taken
            await emptied(db, "unembedded")
            assert await db.fetchval("SELECT count(*) FROM messages") == 208
        await on_discord.ask(asked.question)

    prompt = model.replies[-1]
    assert prompt.last == asked.question
    assert told.launch not in str(prompt.turns)
    assert re.search(
        rf"\[\w+ 12 {told_on:%B %Y}, \d\d:\d\d, on Telegram\]\n(?:[^\[].*\n)*User: {told.launch}",
        prompt.briefing,
    )
    assert "- dog: Bimo" in prompt.briefing
    assert f"- {told.rule}" in prompt.briefing
    assert "They have been stressed" in prompt.briefing
    assert on_discord.received[-1].text == f"Reply {len(model.replies)}."

    for run in (first_run, second_run):
        assert run.status == 0
        assert not re.search("WARNING|ERROR|Bimo", run.err)
