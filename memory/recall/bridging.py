"""The terms that may stand for a question's word where the archive says it otherwise."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from memory.text import languages, terms
from memory.text.languages.translations import Sense, senses

# Beside the word itself, which weighs 1.
TRANSLATION = 0.9
SHORTENED = 0.8
SYNONYM = 0.5

_LONGEST_SHORTENED = 12  # letters


def terms_for(word: str, pairs: Sequence[str], language: str | None) -> dict[str, float]:
    """With their weights. `pairs` are the word with each neighbour, as "rumah sakit" is no house."""
    is_english = language == "en"  # Indonesians mix English in, but not the other way round

    def usable(found: Sequence[Sense]) -> list[Sense]:
        return [each for each in found if each.language == "en" or not is_english]

    meant = (
        usable([each for pair in pairs for each in senses().get(pair, ())])
        or usable(senses().get(word, ()))
        or usable([each for form in terms.forms(word, language) for each in _by_stem().get(form, ())])
    )
    found = {} if is_english else dict.fromkeys(_shortened(word), SHORTENED)
    for sense in meant:
        found |= dict.fromkeys(_stems(sense.synonyms, sense.language), SYNONYM)
    for sense in meant:
        found |= dict.fromkeys(_stems(sense.translations, sense.other_language), TRANSLATION)
    return found


def _shortened(word: str) -> set[str]:
    """As Indonesians text it and its root, with any of the vowels left out: "sepatu" as "sptu" or "spt"."""
    found: set[str] = set()
    for whole in {word, terms.stem(word, "id")}:
        if whole.isalpha() and len(whole) <= _LONGEST_SHORTENED:
            letters = re.findall("ng|.", whole)
            spellings = [
                (each, "") if each in "aeiou" else (each, "g") if each == "ng" else (each,)
                for each in letters[1:]
            ]
            found |= {letters[0] + "".join(rest) for rest in itertools.product(*spellings)}
    # What is a word in its own right is no abbreviation.
    return {
        each
        for each in found
        if len(each) > 2 and each not in senses() and each not in languages.all_of("function_words")
    }


def _stems(entries: Sequence[str], language: str) -> list[str]:
    plain = languages.all_of("function_words")
    words = [each for each in entries if each.isalpha() and each not in plain]
    return [form for word in words for form in terms.forms(word, language) if form not in plain]


@cache
def _by_stem() -> dict[str, list[Sense]]:
    found = defaultdict[str, list[Sense]](list)
    for word, every in senses().items():
        for sense in every if word.isalpha() else ():
            found[terms.stem(word, sense.language)].append(sense)
    return dict(found)
