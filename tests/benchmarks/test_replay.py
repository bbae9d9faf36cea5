"""A frontier model's recorded answers, through today's write-back."""

from pathlib import Path

from benchmarks.learning import files, run, scoring

RESULTS = Path(files.__file__).with_name("results")


async def test_the_recorded_answers_still_make_the_memories_that_were_judged(memory):
    histories, recorded = files.histories("unseen"), files.by_id(RESULTS / "frontier.jsonl")
    results = await run.replay(memory, histories.values(), RESULTS / "frontier.jsonl")
    assert {each["id"]: each for each in results} == recorded

    verdicts = files.by_id(RESULTS / "unseen.verdicts.jsonl")
    assert scoring.counts(scoring.findings(histories, results, verdicts)) == {
        "intact": (68, 68),
        "supported": (76, 76),
        "stale": (0, 14),
        "kept": (14, 15),
        "imposed": (0, 24),
        "untaught": (0, 18),
    }
