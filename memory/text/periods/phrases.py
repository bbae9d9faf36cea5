"""Making patterns of a language's phrases, whose placeholders stand for its months, weekdays and so on."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from memory.text.languages import spellings


@dataclass(frozen=True, kw_only=True)
class Phrase:
    pattern: re.Pattern[str]
    fixed: Mapping[str, Any]  # its kind, and whatever its words don't spell out
    meanings: Mapping[str, Mapping[str, Any]]  # for each placeholder, what each of its words stands for

    def fields(self, match: re.Match[str]) -> dict[str, Any]:
        spelt = {name: word for name, word in match.groupdict().items() if word}
        return {
            **self.fixed,
            **{
                name: int(word) if word.isdecimal() else self.meanings[name][word]
                for name, word in spelt.items()
            },
        }


def compile_phrases(table: Mapping[str, Any], phrases: Iterable[Mapping[str, Any]]) -> Iterator[Phrase]:
    """Compile a language's phrases. `table` has its words for their placeholders."""
    meanings = {
        "month": spellings(enumerate(table["months"], 1)),
        "weekday": spellings(enumerate(table["weekdays"], 1)),
        "count": spellings(enumerate(table["counts"], 1)),
        "unit": spellings(table["units"].items()),
        "occasion": spellings(table["occasions"].items()),
    }
    meanings["years_back"] = meanings["count"]
    alternatives = {name: "|".join(sorted(words, key=len, reverse=True)) for name, words in meanings.items()}
    alternatives["count"] += "|[0-9]{1,3}"
    alternatives["years_back"] += "|[0-9]{1,2}"
    alternatives |= {"day": "[0-3]?[0-9]", "month_number": "1[0-2]|0?[1-9]", "year": "(?:19|20)[0-9]{2}"}
    alternatives |= {"first": "[0-3]?[0-9]", "second": "[0-3]?[0-9]", "short_year": "[0-9]{2}"}
    groups = {name: f"(?P<{name}>{words})" for name, words in alternatives.items()}
    groups |= {f"any_{name}": f"(?:{words})" for name, words in alternatives.items()}
    for fixed in phrases:
        pattern = re.compile(rf"\b(?:{fixed['pattern'].format_map(groups)})\b")
        yield Phrase(pattern=pattern, fixed=fixed, meanings=meanings)
