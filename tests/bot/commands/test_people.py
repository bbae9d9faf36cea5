"""/people, undoing an ending, and how learning is going. Everyone here is fictional."""

import pytest

from tests.fakes.model import fact, verdict
from tests.support.helpers import known, learned


@pytest.fixture
def says(sari, model, db):
    async def says(text, *facts):
        model.notes = {"": {"facts": list(facts)}}
        await sari.ask(text)
        await learned(db)

    return says


async def test_people_are_listed_renamed_merged_and_split(sari, says, db, me):
    assert "don't know of any" in await sari.ask("/people")
    await says(
        "my sister Dewi is a vet, my mother is Ratna, and Wiwi sings",
        fact("my sister Dewi", "sister", "Dewi"),
        fact("is a vet", "job", "vet", "Dewi"),
        fact("my mother is Ratna", "mother", "Ratna"),
        fact("Wiwi sings", "does", "sings", "Wiwi"),
    )
    assert "#1 Dewi (sister)\n#2 Ratna (mother)\n#3 Wiwi\n" in await sari.ask("/people")

    await sari.ask("/people rename 1 Ratna")
    assert "Ratna (sister), job: vet" in await sari.ask("/people 1")
    await sari.ask("/people rename #1 Dewi")
    await sari.ask("/people merge 3 into 1")
    assert await sari.ask("/people wiwi") == "#1 Dewi (sister; also called Wiwi)"
    assert "who is #4" in await sari.ask("/people split 1 2 Dokter Dewi")
    assert await known(db, me) == [
        "Dewi, does: sings",
        "Dewi, nickname: Wiwi",
        "Dokter Dewi, job: vet",
        "mother: Ratna",
        "sister: Dewi",
    ]


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("rename 9 X", "There is no #9"),
        ("rename 1", "/people rename 3 NEW NAME"),
        (f"rename 1 {'x' * 61}", "at most 60"),
        ("merge 1 1", "/people merge 3 5"),
        ("merge 1 9", "There is no #9"),
        ("split 1 2", "Fact #2 is not about Dewi"),
    ],
)
async def test_a_bad_edit_is_answered_and_changes_nothing(sari, says, db, me, command, answer):
    await says(
        "my sister Dewi, I row", fact("my sister Dewi", "sister", "Dewi"), fact("I row", "does", "rows")
    )
    assert answer in await sari.ask(f"/people {command}")
    assert await known(db, me) == ["does: rows", "sister: Dewi"]


async def test_nobody_can_see_or_change_anothers_people(says, budi, db, me):
    await says("my sister Dewi", fact("my sister Dewi", "sister", "Dewi"))
    for command in ("/people", "/people 1", "/people rename 1 X", "/memory restore 1"):
        assert "Dewi" not in await budi.ask(command)
    assert await known(db, me) == ["sister: Dewi"]


async def test_an_ending_shows_its_words_and_can_be_undone(sari, says, db, me):
    await says("I row", fact("I row", "does", "rows"))
    assert "nothing to restore" in await sari.ask("/memory restore 1")
    await says("oars are for fools", verdict("oars are for fools", "ended", "rows"))
    assert "It ended with “oars are for fools”" in await sari.ask("/memory show 1")
    assert (await sari.ask("/memory restore 1")).startswith("I'll go by “does: rows” again.")
    assert await known(db, me) == ["does: rows"]


async def test_talking_changes_a_note(sari, says, db, me):
    await sari.ask("/remember my locker is 417")
    await learned(db)
    await says("it's 902 now", fact("902 now", "locker", "902", change="changed", number="417"))
    assert await known(db, me) == ["locker: 902"]


async def test_a_model_that_learns_nothing_is_noticed(sari, says, kenang, db):
    await says("I row", fact("I row", "does", "rows"))
    assert "1 kept and 0 rejected. Messages read: 1.\n" in await sari.ask("/status")
    await says("I cook", *[fact("I bake", "does", "bakes")] * 5, verdict("I cook", "ended", 7))
    await db.execute("UPDATE outcomes SET expires_at = 'infinity'")  # the doctor goes by the real clock
    for report in (await sari.ask("/status"), (await kenang("doctor")).out):
        report = " ".join(report.split())
        assert "did not write (5), naming something that was not offered (1)." in report
        assert "learning little or nothing" in report
