from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from memory.text import periods

ZONE = ZoneInfo("Asia/Jakarta")
NOW = datetime(2026, 12, 16, 1, 0, tzinfo=ZONE)  # a Wednesday; still Tuesday in UTC


@pytest.mark.parametrize(
    ("phrases", "first", "last"),
    [
        ("yesterday|last night|kemarin|semalam|on tuesday|selasa lalu", "2026-12-15", "2026-12-15"),
        ("the day before yesterday|2 days ago|kemarin lusa|dua hari yang lalu", "2026-12-14", "2026-12-14"),
        ("this morning|tadi pagi|hari ini", "2026-12-16", "2026-12-16"),
        ("last week|minggu lalu|minggu kemarin|seminggu yang lalu", "2026-12-07", "2026-12-13"),
        ("two weeks ago|a couple of weeks ago|2 minggu lalu", "2026-11-30", "2026-12-06"),
        ("last sunday|hari minggu lalu", "2026-12-13", "2026-12-13"),
        ("last wednesday|hari rabu", "2026-12-09", "2026-12-09"),
        ("last weekend|akhir pekan kemarin", "2026-12-12", "2026-12-13"),
        ("last month|in november|bulan lalu|bulan november|november 2026", "2026-11-01", "2026-11-30"),
        ("in the past 3 days|tiga hari terakhir", "2026-12-13", "2026-12-16"),
        ("last year|in 2025|tahun lalu|tahun 2025", "2025-01-01", "2025-12-31"),
        ("in march last year|maret tahun lalu", "2025-03-01", "2025-03-31"),
        ("on 3 march|march 3rd, 2026|tanggal 3 maret 2026|2026-03-03", "2026-03-03", "2026-03-03"),
        ("on 25 december|25 desember", "2025-12-25", "2025-12-25"),
    ],
)
def test_a_phrase_names_days_in_the_askers_zone(phrases, first, last):
    start = datetime.fromisoformat(first).replace(tzinfo=ZONE)
    end = datetime.fromisoformat(last).replace(tzinfo=ZONE) + timedelta(days=1)
    for phrase in phrases.split("|"):
        period = periods.find(f"what did we say {phrase}?", NOW)
        assert (phrase, period.start, period.end) == (phrase, start, end)


@pytest.mark.parametrize(
    "text",
    ["what did we decide", "will may come", "on 31 february", "3 march 2031", "lalu aku tidur", "999 years"],
)
def test_other_words_name_no_period(text):
    assert periods.find(text, NOW) is None
