"""Whatever the words, a reader of times gives a sane result, none, or its own error."""

import random
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import cache
from zoneinfo import ZoneInfo

from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory.companion.reminders.phrases import read
from memory.companion.reminders.planning import plan
from memory.companion.reminders.when import UnclearTime
from memory.text import languages, one_line, periods
from memory.text.periods.phrases import compile_phrases

# With a skipped midnight, a skipped day, half an hour of summer time, and the south's seasons.
ZONES = ["Asia/Jakarta", "America/New_York", "America/Santiago", "Pacific/Apia", "Australia/Lord_Howe"]
AWKWARD_MOMENTS = ["2028-02-29 23:59", "2026-12-31 23:30", "2026-03-08 06:45", "2026-11-01 05:45"]
NUMBERS = {
    "count": "0 1 2 13 999", "years_back": "0 1 99",
    "day": "0 1 29 30 31 39", "month_number": "1 02 12", "year": "1900 1970 2026 2028 2099",
    "first": "0 2 13 31", "second": "0 2 12 29", "short_year": "00 26 99",
}  # fmt: skip
JOINS = "between|from|and|to|before|since|after|antara|dari|sampai|sejak|sebelum|setelah|,|-|was"
NOW = datetime(2026, 11, 12, 9, 30, tzinfo=ZoneInfo("Asia/Jakarta"))

moments = st.builds(
    lambda at, zone: at.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)),
    st.sampled_from([datetime.fromisoformat(each) for each in AWKWARD_MOMENTS])
    | st.datetimes(datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2090-01-01")),
    st.sampled_from(ZONES),
)


@cache
def phrases(*tables):
    """Each language's own phrases, so that a new one is tried too, with the numbers at their edges."""

    def with_edges(pattern, data):
        found = pattern.search(
            data.draw(st.from_regex(pattern, fullmatch=True, alphabet=st.characters(max_codepoint=127)))
        )
        text = found.string
        for name in sorted(NUMBERS.keys() & pattern.groupindex.keys(), key=found.start, reverse=True):
            if found[name] and data.draw(st.booleans()):
                number = data.draw(st.sampled_from(NUMBERS[name].split()))
                text = text[: found.start(name)] + number + text[found.end(name) :]
        return text

    patterns = [
        phrase.pattern
        for language in languages.known()
        for table in tables
        for phrase in compile_phrases(language.time, language.time[table])
    ]
    return st.builds(with_edges, st.sampled_from(patterns), st.data())


def sentences(*tables):
    phrase = st.deferred(lambda: phrases(*tables))
    noise = st.sampled_from(JOINS.split("|")) | st.text(max_size=4) | st.just("")
    return st.lists(st.tuples(noise, phrase).map(" ".join), min_size=1, max_size=3).map(" ".join)


@settings(max_examples=200)
@given(sentences("phrases", "range_ends"), moments)
@example("in the last 0 days", NOW)
def test_any_words_name_whole_days_in_order_or_no_period(words, now):
    text = one_line(words).lower()
    begun = periods.find(text, now)
    others = [
        periods.leading(text, now),
        *(periods.named(text, now, is_ahead=each) for each in (True, False)),
    ]
    assert not begun or begun.start <= now
    for period in filter(None, [begun, *others]):
        assert period.start < period.end
        assert period.start.time() == period.end.time() == time()
        assert period.start.tzinfo == period.end.tzinfo == now.tzinfo
        assert period.phrase in text


PIECES = """
every|each other|tiap|mulai|starting|until|sampai|from|for|selama|in|at|jam|and|dan|to|-|,|remind me|0|1|7|
12|31|999|1.5|12:30|07.00|24:00|5/1|30/2|2028|8am|12am|11pm|noon|midnight|setengah|quarter to|kurang|
half an hour|10m|2 hours|3 days|2 minggu|sekali|lagi|and a half|day|month|year|twice a day|weekdays|Friday|
next Monday|senin-kamis|minggu|depan|tomorrow|tonight|besok|malam|pagi|morning|the 31st|29 Feb|tanggal 5|
last day of|first Monday of|the month|next week|next month|next year|PT|WIB|UTC+5:30|tea
"""


def test_any_words_set_reminders_that_are_to_come_or_are_unclear():
    chance, pieces, understood = random.Random(0), PIECES.replace("\n", "").split("|"), 0
    for _ in range(3000):
        words = " ".join(chance.choices(pieces, k=chance.randint(1, 5)))
        zone = ZoneInfo(chance.choice(ZONES))
        now = datetime.fromisoformat(f"{chance.choice(AWKWARD_MOMENTS)}Z").astimezone(zone)
        with suppress(UnclearTime):
            for reminder in plan(read(words, now), now, zone):
                assert reminder.due_at.astimezone(UTC) > now.astimezone(UTC), words
                assert len(reminder.text) < len(words), words
                understood += 1
    assert understood > 100
