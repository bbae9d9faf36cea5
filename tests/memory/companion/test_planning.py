"""The calendar arithmetic, on what a model would say. It is Thursday 12 November 2026, 09:30 in Jakarta."""

import itertools
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.locales import Translator
from bot.services import reminder_wording
from memory.companion.reminders import planning, understanding
from memory.companion.reminders.when import UnclearTime
from memory.models.answers import InvalidAnswer

JAKARTA = ZoneInfo("Asia/Jakarta")
NOW = datetime(2026, 11, 12, 9, 30, tzinfo=JAKARTA)


def reading(when, **fields):
    return understanding.parse(json.dumps({"when": when, **fields}))


def times(reminders, count=4):
    each_ones = (
        [each.due_at, *itertools.islice(each.schedule.coming(each.due_at, JAKARTA), count)]
        for each in reminders
    )
    return ", ".join(
        f"{at.astimezone(JAKARTA):%d/%m %H:%M}" for at in sorted(itertools.chain(*each_ones))[:count]
    )


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ({"in_minutes": 3060}, "14/11 12:30"),
        ({"times": ["9:00"], "days": None}, "13/11 09:00"),
        ({"days": [{"weekdays": [4]}], "times": ["10:00"]}, "12/11 10:00"),
        ({"days": [{"weekdays": [4]}]}, "19/11 09:00"),
        ({"days": [{"weekdays": [5], "weeks_ahead": 1}]}, "20/11 09:00"),
        ({"days": [{"weekdays": [5], "plus_days": -1}], "times": ["20:00"]}, "12/11 20:00"),
        ({"days": [{"day": -1}]}, "30/11 09:00"),
        ({"days": [{"day": 31}]}, "31/12 09:00"),
        ({"days": [{"month": 3, "day": 1, "plus_days": -2}]}, "27/02 09:00"),
        ({"days": [{"weekdays": [1], "position": 1}]}, "07/12 09:00"),
        ({"days": [{"months_ahead": 2}]}, "12/01 09:00"),
        ({"days": [{"plus_days": 1}], "times": ["17:00", "08:00"]}, "13/11 08:00, 13/11 17:00"),
        ({"days": [{"plus_days": 1}], "times": ["15:00"], "zone": "America/Denver"}, "14/11 05:00"),
        ({"times": ["09:00"], "zone": "UTC+5:30"}, "12/11 10:30"),
        (
            {"times": ["08:00", "20:00"], "rule": {"unit": "day", "for_days": 2}},
            "12/11 20:00, 13/11 08:00, 13/11 20:00, 14/11 08:00",
        ),
        ({"rule": {"unit": "hour", "every": 8, "count": 3}}, "12/11 17:30, 13/11 01:30, 13/11 09:30"),
        (
            {
                "times": ["09:00"],
                "rule": {"unit": "hour", "every": 4, "daily_until": "17:00", "weekdays": [4, 1]},
            },
            "12/11 13:00, 12/11 17:00, 16/11 09:00, 16/11 13:00",
        ),
        (
            {"rule": {"unit": "week", "every": 2, "weekdays": [2]}},
            "17/11 09:00, 01/12 09:00, 15/12 09:00, 29/12 09:00",
        ),
        (
            {"rule": {"unit": "month", "weekdays": [1, 2, 3, 4, 5], "positions": [-1]}},
            "30/11 09:00, 31/12 09:00, 29/01 09:00, 26/02 09:00",
        ),
        (
            {"rule": {"unit": "month", "month_days": [31]}},
            "30/11 09:00, 31/12 09:00, 31/01 09:00, 28/02 09:00",
        ),
        (
            {"days": [{"month": 2, "day": 29}], "rule": {"unit": "year"}},
            "29/02 09:00, 28/02 09:00, 28/02 09:00, 28/02 09:00",
        ),
        ({"rule": {"unit": "day", "until": {"weekdays": [6]}}}, "13/11 09:00, 14/11 09:00"),
        (
            {
                "times": ["09:00"],
                "zone": "Europe/London",
                "rule": {"unit": "month", "every": 3, "month_days": [20]},
            },
            "20/11 16:00, 20/02 16:00, 20/05 15:00, 20/08 15:00",
        ),
    ],
)
def test_what_was_said_is_worked_out(when, expected):
    assert times(planning.plan(reading(when), NOW, JAKARTA)) == expected


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ({}, "no_time"),
        ({"days": [{"month": 3}]}, "no_time"),
        ({"days": [{"month": 2, "day": 30}]}, "impossible"),
        ({"days": [{"month": 12, "day": 1, "weekdays": [5]}]}, "impossible"),
        ({"days": [{}], "times": ["08:00"]}, "past"),
        ({"times": ["08:00"], "zone": "Narnia"}, "unknown_zone"),
        ({"rule": {"unit": "minute", "every": 5}}, "too_often"),
        ({"days": [{"plus_days": n} for n in range(1, 14)]}, "too_many"),
    ],
)
def test_what_cannot_be_set_is_not(when, cause):
    with pytest.raises(UnclearTime) as unclear:
        planning.plan(reading(when), NOW, JAKARTA)
    assert unclear.value.cause == cause


@pytest.mark.parametrize("when", [{"rule": {"unit": "day", "except": [7]}}, {"times": ["25:00"]}, "soon"])
def test_an_answer_that_says_more_than_we_can_keep_is_not_half_taken(when):
    with pytest.raises(InvalidAnswer):
        reading(when)


WEEKLY = {"times": ["18:00"], "rule": {"unit": "week", "weekdays": [1, 3]}}
SINGLE = {"days": [{"plus_days": 4}], "times": ["18:00"]}


@pytest.mark.parametrize(
    ("old", "change", "expected"),
    [
        (SINGLE, {"times": ["08:00"]}, "16/11 08:00"),
        (SINGLE, {"days": [{"weekdays": [5]}]}, "13/11 18:00"),
        (SINGLE, {"rule": {"unit": "day", "count": 2}}, "12/11 18:00, 13/11 18:00"),
        (WEEKLY, {"times": ["07:00"]}, "16/11 07:00, 18/11 07:00, 23/11 07:00"),
        (WEEKLY, {"days": [{"weekdays": [2]}]}, "17/11 18:00, 18/11 18:00, 23/11 18:00"),
        (WEEKLY, {"rule": {"unit": "week", "weekdays": [5]}}, "13/11 18:00, 20/11 18:00, 27/11 18:00"),
    ],
)
def test_a_move_keeps_what_it_does_not_mention(old, change, expected):
    [before] = planning.plan(reading(old, text="yoga"), NOW, JAKARTA)
    [after] = planning.moved(before, reading(change), NOW, JAKARTA)
    assert (times([after], 3), after.text) == (expected, "yoga")


@pytest.mark.parametrize(
    ("when", "language", "ending"),
    [
        ({"rule": {"unit": "month", "weekdays": [1], "positions": [1]}}, "en", "month (the first Monday)"),
        ({"rule": {"unit": "month", "month_days": [15, -1]}}, "id", "bulan (hari terakhir, tanggal 15)"),
        (
            {"times": ["08:00", "20:00"], "rule": {"unit": "day", "until": {"day": 20}}},
            "en",
            "every day at 08:00, 20:00 until 20 Nov 2026",
        ),
        ({"times": ["09:00"], "zone": "London", "rule": {"unit": "day"}}, "en", "at 09:00 (Europe/London)"),
    ],
)
def test_a_rule_is_told_in_full(when, language, ending):
    [reminder] = planning.plan(reading(when), NOW, JAKARTA)
    assert reminder_wording.describe(Translator(language), reminder, JAKARTA).endswith(ending)


def some(**fields):
    return st.fixed_dictionaries({}, optional=fields)


def few(low, high):
    return st.lists(st.integers(low, high), max_size=3)


CLOCKS, COUNTS = st.sampled_from(["00:00", "02:30", "09:30", "23:59"]), st.sampled_from([0, 1, 2, 30, 999])
DAYS = some(
    year=st.sampled_from([1900, 2027, 2200]),
    month=st.integers(1, 12),
    months_ahead=COUNTS,
    weeks_ahead=COUNTS,
    day=st.integers(-31, 31),
    weekdays=few(1, 7),
    position=st.integers(-6, 6),
    plus_days=COUNTS,
)
RULES = st.fixed_dictionaries(
    {"unit": st.sampled_from(["minute", "hour", "day", "week", "month", "year"])},
    optional={
        "every": st.sampled_from([1, 2, 45, 999]), "months": few(1, 12), "month_days": few(-31, 31),
        "weekdays": few(1, 7), "positions": few(-6, 6), "daily_until": CLOCKS, "until": DAYS,
        "for_days": COUNTS, "count": COUNTS,
    },
)  # fmt: skip
WHENS = some(
    in_minutes=st.integers(1, 10**6),
    days=st.lists(DAYS, max_size=2),
    times=st.lists(CLOCKS, max_size=2),
    zone=st.just("America/New_York"),
    rule=RULES,
)


@given(WHENS, WHENS)
def test_any_answer_gives_a_time_to_come_or_a_reason(when, change):
    try:
        for each in planning.plan(reading(when), NOW, JAKARTA):
            assert each.due_at.astimezone(UTC) > NOW
            assert reminder_wording.describe(Translator("id"), each, JAKARTA)
            assert all(new.due_at > NOW for new in planning.moved(each, reading(change), NOW, JAKARTA))
    except UnclearTime as unclear:
        assert reminder_wording.question(Translator("id"), unclear)  # noqa: PT017
