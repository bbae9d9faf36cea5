"""The learning benchmark's arithmetic. Everyone here is fictional."""

import json

import pytest

from benchmarks.learning import files, judge, scoring

HISTORY = {
    "id": "moved",
    "sittings": [{}, {}],
    "facts": ["The user lives in Bristol.", "The user has a cat."],
    "ended": ["The user lives in Leeds."],
    "lessons": ["Use no emoji."],
    "not_lessons": ["Always rhyme."],
}
CALL = {"tokens_read": 100, "tokens_written": 10, "seconds": 1.5}
RESULT = {
    "id": "moved",
    "answers": [CALL] * 3,
    "is_in_step": True,
    "given_up": 1,
    "facts": ["home: Bristol", "home: Leeds", "job: pilot"],
    "lessons": [],
}
YES = {"intact 1", "supported 1", "stale 1"}
VERDICTS = {
    scoring.key(HISTORY, RESULT): {
        "answers": {name: [name in YES, "why"] for name in scoring.questions(HISTORY, RESULT)}
    }
}


def test_the_table_counts_each_measure_and_the_cost():
    histories = {"moved": HISTORY, "not run": HISTORY}
    assert scoring.table(histories, [RESULT], scoring.findings(histories, [RESULT], VERDICTS)) == {
        "Histories": "1 of 2",
        "Stated facts stored intact": "50% (1 of 2)",
        "Stored facts that are supported": "33% (1 of 3)",
        "Ended facts still current": "100% (1 of 1)",
        "Lessons kept": "0% (0 of 1)",
        "Non-lessons kept as lessons": "0% (0 of 1)",
        "Stored lessons that the user never taught": "-",
        "Calls": "3 for 2 exchanges",
        "Tokens read for an exchange": "150",
        "Tokens written for an exchange": "15",
        "Seconds for a call": "1.5",
        "Messages given up": "1",
        "Histories out of step with their recording": "0",
    }


def test_an_empty_memory_needs_no_verdict():
    found = scoring.findings({"moved": HISTORY}, [RESULT | {"facts": []}], {})
    assert scoring.counts(found)["intact"] == (0, 2)


@pytest.mark.parametrize(
    ("history", "result"),
    [(HISTORY | {"ended": ["The user flies."]}, RESULT), (HISTORY, RESULT | {"facts": ["home: York"]})],
)
def test_a_verdict_holds_only_for_the_same_labels_and_memory(history, result):
    with pytest.raises(LookupError, match="No verdict"):
        scoring.findings({"moved": history}, [result], VERDICTS)


GOOD = {"question": "kept 1", "why": "", "yes": True}


@pytest.mark.parametrize(
    "answers", [None, [], [GOOD, GOOD], [GOOD | {"yes": "yes"}], [GOOD | {"question": "kept 2"}]]
)
def test_a_malformed_verdict_is_no_verdict(answers):
    assert judge.parse(json.dumps({"answers": [GOOD]}), ["kept 1"]) == {"kept 1": [True, ""]}
    assert judge.parse(json.dumps({"answers": answers}), ["kept 1"]) is None


def test_the_parts_share_no_history():
    development, unseen = (set(files.histories(part)) for part in files.PARTS)
    assert (bool(development), bool(unseen), len(development & unseen)) == (True, True, 0)
