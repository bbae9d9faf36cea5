import pytest

from memory.text import zones


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("UTC+5:30", "Asia/Kolkata"),
        ("gmt +0545", "Asia/Kathmandu"),
        ("UTC-03:30", "America/St_Johns"),
        ("+10", "Etc/GMT-10"),
        ("UTC+07:00", "Etc/GMT-7"),
        ("UTC+7:20", "None"),
    ],
)
def test_an_offset_may_have_minutes(name, key):
    assert str(zones.find(name)) == key


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("PT", "America/Los_Angeles"),
        ("est", "America/New_York"),
        ("AEDT", "Australia/Sydney"),
        ("CET", "Europe/Paris"),
        ("WITA", "Asia/Makassar"),
        ("IST", "None"),
        ("CST", "None"),
    ],
)
def test_an_abbreviation_stands_for_its_place_if_it_has_only_one(name, key):
    assert str(zones.find(name)) == key
