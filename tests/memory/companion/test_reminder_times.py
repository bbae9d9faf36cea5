"""It is Thursday 12 November 2026, 09:30 in Jakarta."""

import itertools
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memory.companion.reminders.phrases import read
from memory.companion.reminders.planning import plan
from memory.companion.reminders.schedule import Schedule
from memory.companion.reminders.when import Day, UnclearTime, When
from memory.text.languages import cue

JAKARTA, NEW_YORK = ZoneInfo("Asia/Jakarta"), ZoneInfo("America/New_York")
NOW = datetime(2026, 11, 12, 9, 30, tzinfo=JAKARTA)


def planned(words, now=NOW):
    return plan(read(words, now), now, JAKARTA)


def first_three(words, now=NOW):
    coming = (itertools.islice(each.schedule.coming(now, JAKARTA), 3) for each in planned(words, now))
    return ", ".join(f"{at.astimezone(JAKARTA):%m-%d %H:%M}" for at in itertools.chain(*coming))


def unclear(words, now=NOW):
    with pytest.raises(UnclearTime) as raised:
        planned(words, now)
    return raised.value


@pytest.mark.parametrize(
    ("words", "due", "repeat", "text"),
    [
        ("Ingatkan aku besok jam 7", "11-13 07:00", None, ""),
        ("tolong ingetin gue nanti malam jam 8 buat minum obat ya", "11-12 20:00", None, "minum obat ya"),
        ("besok pagi beli sayur", "11-13 08:00", None, "beli sayur"),
        ("besok jam setengah 8 antar anak", "11-13 07:30", None, "antar anak"),
        ("lusa pukul 14.30 rapat", "11-14 14:30", None, "rapat"),
        ("20 menit lagi angkat jemuran", "11-12 09:50", None, "angkat jemuran"),
        ("sejam lagi telepon ibu", "11-12 10:30", None, "telepon ibu"),
        ("jam 7 pagi WITA sarapan", "11-13 06:00", None, "sarapan"),
        ("tiap Senin jam 01.00 WIT rapat", "11-15 23:00", "week", "rapat"),
        ("minggu depan bayar kos", "11-19 09:00", None, "bayar kos"),
        ("hari Minggu jam 4 sore arisan", "11-15 16:00", None, "arisan"),
        ("tiap Senin dan Kamis jam 5 pagi sahur", "11-16 05:00", "week", "sahur"),
        ("setiap tanggal 25 bayar listrik", "11-25 09:00", "month", "bayar listrik"),
        ("every Tuesday 9am call mum", "11-17 09:00", "week", "call mum"),
        ("every weekday at 8:15 stand-up", "11-13 08:15", "week", "stand-up"),
        ("daily at 9pm pills", "11-12 21:00", "day", "pills"),
        ("every year on 3 March Mum's birthday", "03-03 09:00", "year", "Mum's birthday"),
        ("remind me to call Budi tomorrow at 3", "11-13 15:00", None, "call Budi"),
        ("tomorrow 9am buy tickets for 3 March", "11-13 09:00", None, "buy tickets for 3 March"),
        ("Friday 6am morning run", "11-13 06:00", None, "morning run"),
        ("at 5pm weekly report", "11-12 17:00", None, "weekly report"),
        ("at 7 water plants", "11-12 19:00", None, "water plants"),
        ("next Thursday at noon lunch", "11-19 12:00", None, "lunch"),
        ("in 2 weeks dentist", "11-26 09:00", None, "dentist"),
        ("in 1 hour 30 minutes oven", "11-12 11:00", None, "oven"),
        ("tonight at 12 sleep", "11-13 00:00", None, "sleep"),
        ("Dec 25 7am gifts", "12-25 07:00", None, "gifts"),
        ("remind me tomorrow at 7 to call mum", "11-13 07:00", None, "call mum"),
        ("Remind me on Nov. 20 at 5 p.m. to call Dr. Smith.", "11-20 17:00", None, "call Dr. Smith"),
        ("besok jam 7 ingetin aku minum obat", "11-13 07:00", None, "minum obat"),
        ("1,5 jam lagi", "11-12 11:00", None, ""),
        ("every Monday to Friday at 7", "11-13 07:00", "week", ""),
        ("tanggal 20 bulan depan", "12-20 09:00", None, ""),
        ("next month on the 20th", "12-20 09:00", None, ""),
        ("tomorrow 7.30", "11-13 07:30", None, ""),
        ("2026-11-13 03:00", "11-13 03:00", None, ""),
        (
            "get 3 stamps for Monday's post today at 4pm",
            "11-12 16:00",
            None,
            "get 3 stamps for Monday's post",
        ),
        ("at 6pm walk for 20 minutes", "11-12 18:00", None, "walk for 20 minutes"),
        ("tonight pack for tomorrow", "11-12 20:00", None, "pack for tomorrow"),
        ("besok bayar 500rb", "11-13 09:00", None, "bayar 500rb"),
    ],
)
def test_times_as_people_write_them(words, due, repeat, text):
    [reminder] = planned(words)
    assert f"{reminder.due_at.astimezone(JAKARTA):%m-%d %H:%M}" == due
    assert (reminder.schedule.repeat, reminder.text) == (repeat, text)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("in 2h45m", "11-12 12:15"),
        ("in an hour and a half", "11-12 11:00"),
        ("in twenty five minutes", "11-12 09:55"),
        ("in 1 day and 2 hours", "11-13 11:30"),
        ("dua puluh lima menit lagi", "11-12 09:55"),
        ("sejam setengah lagi", "11-12 11:00"),
        ("in 2 weeks on Friday", "11-27 09:00"),
        ("Sat at eight fifteen", "11-14 08:15"),
        ("quarter to 8 tonight", "11-12 19:45"),
        ("half past 7 pm", "11-12 19:30"),
        ("lusa 8 malam", "11-14 20:00"),
        ("jam setengah satu siang", "11-12 12:30"),
        ("nanti malam jam 1", "11-13 01:00"),
        ("malam minggu jam 7", "11-14 19:00"),
        ("Friday, 20 November at 3pm", "11-20 15:00"),
        ("25/12", "12-25 09:00"),
        ("tgl 5/1", "01-05 09:00"),
        ("end of next month", "12-31 09:00"),
        ("awal bulan depan", "12-01 09:00"),
        ("last Friday of the month", "11-27 09:00"),
        ("9am London time", "11-12 16:00"),
        ("9am UTC+5:30", "11-12 10:30"),
        ("8pm ET", "11-13 08:00"),
        ("Saturday at 10am and 4pm", "11-14 10:00, 11-14 16:00"),
        ("mon and wed 6pm", "11-16 18:00, 11-18 18:00"),
        ("every tues & thurs at 6:30pm", "11-12 18:30, 11-17 18:30, 11-19 18:30"),
        ("tiap selasa-rabu jam 7", "11-17 07:00, 11-18 07:00, 11-24 07:00"),
        ("every other Friday", "11-13 09:00, 11-27 09:00, 12-11 09:00"),
        ("second Tuesday of every month", "12-08 09:00, 01-12 09:00, 02-09 09:00"),
        ("tiap akhir bulan", "11-30 09:00, 12-31 09:00, 01-31 09:00"),
        ("tiap tanggal 1 dan 15", "11-15 09:00, 12-01 09:00, 12-15 09:00"),
        ("twice a day at 7am and 7pm", "11-12 19:00, 11-13 07:00, 11-13 19:00"),
        ("every 90 minutes", "11-12 11:00, 11-12 12:30, 11-12 14:00"),
        ("every 4 hours from 9am to 5pm", "11-12 13:00, 11-12 17:00, 11-13 09:00"),
        ("every day at 8pm until tomorrow", "11-12 20:00, 11-13 20:00"),
        ("mulai senin selama 2 hari jam 7 pagi", "11-16 07:00, 11-17 07:00"),
    ],
)
def test_forms_of_time_and_of_repeating(words, expected):
    assert first_three(words) == expected


@pytest.mark.parametrize(
    ("words", "when"),
    [
        ("8am", When(times=["08:00"])),
        ("friday", When(days=[Day(weekdays=[5])])),
        ("10m", When(in_minutes=10)),
        ("1 jam", When(in_minutes=60)),
    ],
)
def test_only_what_was_said_is_given(words, when):
    assert read(words, NOW).when == when


@pytest.mark.parametrize(
    ("words", "cause", "detail"),
    [
        ("call mum", "no_time", ""),
        ("31 February pay", "impossible", ""),
        ("at 27:00", "impossible", ""),
        ("today 8am run", "past", ""),
        ("every 5 minutes blink", "too_often", ""),
        ("wensday 5pm", "unclear", "wensday"),
        ("jam 7 malam cetak undangan arisan sabtu", "unclear", "sabtu"),
        ("tomorrow at 7 30", "unclear", "30"),
        ("every day except Sunday", "unclear", "except"),
        ("9am NPT", "unclear", "NPT"),
    ],
)
def test_a_refusal_says_why(words, cause, detail):
    assert (unclear(words).cause, unclear(words).detail) == (cause, detail)


@pytest.mark.parametrize(
    "words",
    [
        "10 minutes before my 3pm meeting",
        "meeting tomorrow 3pm, remind me 10 min early",
        "dentist Friday 3pm, remind me at 2pm",
        "remind me tomorrow that the meeting is at 3pm",
        "Monday 9am and Tuesday 5pm",
        "on the 5th and 6th of March",
        "Friday or Saturday",
        "Friday the 21st",
        "tomorrow morning at 5pm",
        "tomorrow 2pm-3pm",
        "tomorrow at dinner",
        "at 9am on my birthday",
        "at 5pm on the twentieth",
        "9am London",
        "pay 12.50 tomorrow",
        "look at 3 flats tomorrow",
        "in 10-15 minutes",
        "twice a day pills",
        "every second Tuesday",
        "every Monday starting next week",
        "every 30 min until 5pm",
        "lusa habis isya",
        "besok jam 9 PT Maju",
        "besok booking hotel 2 malam",
        "jam 7 malam minggu",
        "jam 9 pas gajian",
        "tiap hari libur jam 7",
    ],
)
def test_what_is_not_wholly_understood_is_not_guessed(words):
    assert unclear(words).cause == "unclear"


@pytest.mark.parametrize(
    ("words", "meanings"),
    [
        ("3/4 at 9 pay", ["04-03 09:00", "03-04 09:00"]),
        ("next Friday", ["11-13 09:00", "11-20 09:00"]),
        ("Thursday 5pm", ["11-12 17:00", "11-19 17:00"]),
        ("tomorrow at 6 gym", ["11-13 06:00", "11-13 18:00"]),
        ("Friday at 10 party", ["11-13 10:00", "11-13 22:00"]),
        ("besok sahur jam 3", ["11-13 03:00", "11-13 15:00"]),
        ("besok jam 11 tidur", ["11-13 11:00", "11-13 23:00"]),
        ("setiap minggu jam 10 siram", ["11-15 10:00", "11-12 10:00"]),
    ],
)
def test_each_reading_that_is_offered_is_understood(words, meanings):
    assert [first_three(each)[:11] for each in unclear(words).readings.values()] == meanings


def test_tomorrow_said_in_the_small_hours_may_be_today():
    assert list(unclear("besok jam 8", NOW.replace(hour=1)).readings) == [
        "12 November 2026",
        "13 November 2026",
    ]


@pytest.mark.parametrize(
    ("words", "is_routine"),
    [
        ("every day at 8am tell me what's on today", True),
        ("tiap pagi jam 7 kasih tau aku jadwal hari ini", True),
        ("every day at 8am tell Sari to call", False),
        ("every day at 8am tell me to stretch", False),
    ],
)
def test_a_routine_is_addressed_to_the_bot(words, is_routine):
    assert read(words, NOW).is_routine == is_routine


@pytest.mark.parametrize(
    "words",
    ["snooze 10m", "snooze it for 10 minutes", "tunda dulu 10 menit", "remind me again in 10 minutes"],
)
def test_a_snooze_is_followed_by_its_time(words):
    assert read(words[cue("snoozes").match(words).end() :], NOW).when == When(in_minutes=10)


def times(schedule, count):
    at = datetime(2026, 1, 1, tzinfo=UTC)
    return [f"{(at := schedule.after(at, NEW_YORK)).astimezone(NEW_YORK):%m-%d %H:%M}" for _ in range(count)]


@pytest.mark.parametrize(
    ("starts", "repeat", "expected"),
    [
        ("2026-10-31 01:30", "day", ["10-31 01:30", "11-01 01:30", "11-02 01:30"]),
        ("2026-03-07 02:30", "day", ["03-07 02:30", "03-08 03:30", "03-09 02:30"]),
        ("2026-01-31 09:00", "month", ["01-31 09:00", "02-28 09:00", "03-31 09:00"]),
    ],
)
def test_clock_changes_and_short_months(starts, repeat, expected):
    assert times(Schedule(starts=datetime.fromisoformat(starts), repeat=repeat), 3) == expected


@pytest.mark.parametrize("words", ["at 1 check the oven", "jam 12 minum obat"])
def test_a_small_hour_that_is_named_late_at_night_is_asked_about(words):
    assert unclear(words, NOW.replace(hour=23)).cause == "ambiguous"
