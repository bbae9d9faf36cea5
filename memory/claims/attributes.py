"""What is known of attributes: their one name, and how many values they have at a time."""

import re

from memory.claims import entities
from memory.text import languages, terms

NOTE = "note"  # something that the person asked to have remembered, as they wrote it
SAID = "said"  # a statement whose attribute the model got wrong, kept in the person's words
PLAIN_VERBS = frozenset({"has", "owns", "does", "eats", "drinks", "plays", "diet"})
NOT_FACTS = frozenset({  # a model's names for what is no lasting fact
    "says", "saying", "said", "comment", "greeting", "feeling", "feelings", "feels", "mood", "can", "opinion",
})  # fmt: skip
LIKINGS = ("likes", "dislikes")  # a thing has one of these at a time
CIRCUMSTANCES = ("lives in", "job", "employer")  # a date says when one begins

_SINGLE_VALUED = frozenset(
    {"name", "age", "birthday", "lives in", "hometown", "job", "employer", "date", "time zone"}
)
_FILLER = re.compile(r"['’]s\b|^(?:user|my|current|currently|new|now)\b")
_SIGNIFICANT_SUFFIX = re.compile(r"(?<=\w )[A-Z]$|(?<=\w)[+#]+")  # vitamin A, C++
_FAVOURITE = "favorite "


def canonical(attribute: str) -> str:
    """One name for "Dog_name", "dog's name" and "anjing", or for "occupation" and "job"."""
    without_filler = _FILLER.sub(" ", attribute.lower().replace("_", " "))
    plain = " ".join(without_filler.split()).replace("favourite ", _FAVOURITE)
    rest = [word for word in entities.naming_words(plain) if word not in ("name", "nama", "pet")]
    if len(rest) == 1 and (role := entities.role(rest[0])):
        return role
    return languages.glossary("attributes").get(plain, plain)


def favourite(attribute: str) -> str:
    return attribute if is_known(attribute) else _FAVOURITE + attribute.removeprefix(_FAVOURITE)


def is_single_valued(attribute: str) -> bool:
    """Whether it has one value at a time, so that a new value closes the old one."""
    return attribute in _SINGLE_VALUED or attribute.startswith(_FAVOURITE)


def is_known(attribute: str) -> bool:
    return attribute == NOTE or attribute in languages.glossary("attributes") or entities.is_role(attribute)


def is_checkable(attribute: str) -> bool:
    """Whether the words around a value can show that this attribute is meant."""
    return (
        is_known(attribute) or is_single_valued(attribute) or languages.attribute_cue(attribute) is not None
    )


def family(attribute: str) -> tuple[str, ...]:
    """The attributes whose claims are worked out together with this one's."""
    return LIKINGS if attribute in LIKINGS else (attribute,)


def named_in(text: str) -> list[str]:
    """The attributes that a text in any language has a word for."""
    glossary = languages.glossary("attributes")
    found = [glossary[word] for word in terms.words(text) if word in glossary and len(word) > 4]
    return list(dict.fromkeys([*entities.roles_in(text), *found]))


def value_key(attribute: str, value: str) -> str:
    """Normalise a value, so that two wordings of it compare equal.

    The key is empty if the value only repeats the attribute, as in "dog: a dog".
    """
    if canonical(" ".join(entities.naming_words(value))) == attribute:
        return ""
    if entities.is_role(attribute):
        return entities.name_key(value)
    return " ".join([*terms.phrase_key(value), *_SIGNIFICANT_SUFFIX.findall(value)])
