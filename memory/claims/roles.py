"""The words for what someone is to the person, so that "mum" and "nyokap" find the same facts."""

from functools import cache

from memory.text import languages, terms

CLOSE = frozenset({
    "wife", "husband", "partner", "mother", "father", "child", "son", "daughter", "sister", "brother",
    "older sibling", "younger sibling", "dog", "cat",
})  # fmt: skip
PETS = frozenset({"dog", "cat", "bird", "rabbit"})
NARROWER = {
    "child": ("son", "daughter"),
    "parents": ("mother", "father"),
    "partner": ("wife", "husband"),
    "older sibling": ("sister", "brother"),
    "younger sibling": ("sister", "brother"),
    "sibling": ("sister", "brother", "older sibling", "younger sibling"),
    "family": tuple(sorted(CLOSE - PETS)),
    "pet": tuple(sorted(PETS)),
}


@cache
def _words() -> dict[str, str]:
    endings = ("", *languages.all_of("endings", "plurals"))
    return {word + ending: role for word, role in languages.glossary("roles").items() for ending in endings}


def of(word: str) -> str | None:
    """The English for a word such as "mum" or "anjingku"."""
    return _words().get(word)


def named_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(of, terms.words(text)))))


def alone_in(phrase: str) -> str | None:
    """The role, if a phrase such as "my dog" says no more than that."""
    words = terms.content_words(phrase)
    return of(" ".join(words))
