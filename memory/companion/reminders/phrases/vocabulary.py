"""Each language's `schedule` phrases as patterns, and what the words in their placeholders stand for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from memory.text import languages, zones
from memory.text.languages import Language, spellings

Fields = dict[str, Any]

# Not a possessive, nor the first half of a number such as 7.5.
_END = r"(?!\w|'s\b|(?<=\d)[.,:/]\d)"
_TO_UNIT = r"(?!(?<=[a-z])[ -]?[a-z]\b)[ -]?"  # a unit of one letter needs digits: "am" is not "a minute"
_DIGITS = {
    "day": "[0-3]?[0-9]",
    "first": "[0-3]?[0-9]",
    "second": "[0-3]?[0-9]",
    "month_number": "1[0-2]|0?[1-9]",
    "year": "20[0-9]{2}",
    "minute": "[0-5][0-9]",
}


class Vocabulary:
    """One language's words for numbers, units, weekdays and so on."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.table: Mapping[str, Any] = language.time["schedule_words"]
        self.numbers = {word: int(value) for word, value in spellings(self.table["numbers"].items()).items()}
        self.amounts = self.numbers | {
            word: float(value) for word, value in spellings(self.table["amounts"].items()).items()
        }
        self.names = {
            "month": spellings(enumerate(language.time["months"], 1)),
            "weekday": spellings(enumerate(self.table["weekdays"], 1)),
            "position": {word: int(at) for word, at in spellings(self.table["positions"].items()).items()},
            "unit": spellings(self.table["units"].items()),
            "half": {word: 12 * at for word, at in spellings(enumerate(self.table["halves"])).items()},
            "part": spellings(self.table["parts"].items()),
        }
        self.names["last_weekday"] = self.names["weekday"]
        self.placeholders = self._placeholders()
        half, amount, unit = self.table["and_a_half"], self.placeholders["amount"], self.placeholders["unit"]
        self._addend = re.compile(f"(?P<half>{half})|[0-9][0-9.,]*|{_any_of(self.amounts)}")
        self._piece = re.compile(f"({amount}){_TO_UNIT}({unit})(?![a-z])|({half})$")

    def _numbers(self, values: Iterable[float]) -> str:
        wanted = set(values)
        return _any_of(word for word, value in self.numbers.items() if value in wanted)

    def _placeholders(self) -> dict[str, str]:
        found = _DIGITS | {name: _any_of(words) for name, words in self.names.items()}
        compound = f"{self._numbers(range(20, 100, 10))}[ -]?{self._numbers(range(1, 10))}"
        spoken = f"(?:{compound}|{self._numbers(range(1, 100))})"
        half = self.table["and_a_half"]
        amount = (
            rf"(?:\d{{1,3}}[.,](?:25|50|75|\d)|(?:\d{{1,4}}|{spoken})(?: {half})?|{_any_of(self.amounts)})"
        )
        piece = f"{amount}{_TO_UNIT}{found['unit']}(?![a-z])"
        return found | {
            "hour": f"[0-9]{{1,2}}|{self._numbers(range(1, 13))}",
            "spoken": spoken,
            "count": f"[0-9]{{1,3}}|{spoken}",
            "amount": amount,
            "length": f"{piece}(?:,? ?(?:{self.table['and']} )?{piece}){{0,2}}(?: {half}(?! \\d))?",
            "zone": rf"(?:utc|gmt)(?: ?[+-] ?\d{{1,2}}(?::?\d\d)?)?|{_any_of(zones.ABBREVIATIONS)}",
            "place": "[a-z]{2,20}(?:[ /][a-z_]{2,20})?",
        }

    def compile(self, pattern: str) -> re.Pattern[str]:
        groups = {name: f"(?P<{name}>{words})" for name, words in self.placeholders.items()}
        groups |= {f"any_{name}": f"(?:{words})" for name, words in self.placeholders.items()}
        groups |= {name: f"(?:{words})" for name, words in self.table["pieces"].items()}
        return re.compile(f"(?:{pattern.format_map(groups)}){_END}")

    def meaning(self, name: str, words: str) -> Any:
        if name in self.names:
            return self.names[name][words]
        if name in ("zone", "place"):
            return words
        return self._length(words) if name == "length" else int(self._number(words))

    def _number(self, words: str) -> float:
        return sum(
            0.5 if each["half"] else self.amounts.get(each[0]) or float(each[0].replace(",", "."))
            for each in self._addend.finditer(words)
        )

    def _length(self, words: str) -> list[tuple[float, str]]:
        """Each amount with its unit. A half at the end is of the unit before it."""
        found: list[tuple[float, str]] = []
        for amount, unit, half in self._piece.findall(words):
            found.append((0.5, found[-1][1]) if half else (self._number(amount), self.names["unit"][unit]))
        return found


@dataclass(frozen=True, kw_only=True)
class Phrase:
    pattern: re.Pattern[str]
    fixed: Mapping[str, Any]  # its kind, and whatever its words don't spell out
    vocabulary: Vocabulary

    def fields(self, match: re.Match[str]) -> Fields:
        spelt = {name: words for name, words in match.groupdict().items() if words}
        fields = {name: self.vocabulary.meaning(name, words) for name, words in spelt.items()}
        if spelt.get("hour", "").startswith("0"):
            fields["has_zero"] = True
        return {name: value for name, value in self.fixed.items() if name not in ("kind", "pattern")} | fields


@cache
def phrases() -> list[Phrase]:
    return [
        Phrase(pattern=vocabulary.compile(fixed["pattern"]), fixed=fixed, vocabulary=vocabulary)
        for vocabulary in map(Vocabulary, languages.known())
        for fixed in vocabulary.language.time["schedule"]
    ]


def _any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))})"
