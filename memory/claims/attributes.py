"""The attributes that code knows by name, and how many values they have at a time.

The write-back prompts tell a model of them, and it is free to make up others.
"""

import re

from memory.claims import roles
from memory.text import languages, terms

NOTE = "note"  # something that the person asked to have remembered, as they wrote it
NOTED_BY = "noted by "  # before the name of another assistant, whose words the value is
SAID = "said"  # a statement that is kept in the person's words, for want of a better heading
DIED = "died"  # it is in every prompt, so that the bot does not ask after them
MILESTONES = (DIED, "happened")  # events that are no plans, and so never pass
LIKINGS = ("likes", "dislikes")  # a thing has one of these at a time
CIRCUMSTANCES = ("lives in", "job", "employer")  # a date says when one begins

_SINGLE_VALUED = frozenset(
    {"name", "age", "birthday", "lives in", "hometown", "job", "employer", "date", "time zone"}
)
_SIGNIFICANT_SUFFIX = re.compile(r"(?<=\w )[A-Z]$|(?<=\w)[+#]+")  # vitamin A, C++
_FAVOURITE = "favorite "


def canonical(attribute: str) -> str:
    """One spelling for "Lives_in" and "lives in", and one name for "occupation" and "job"."""
    plain = " ".join(attribute.lower().replace("_", " ").split()).replace("favourite ", _FAVOURITE)
    return languages.glossary("attributes").get(plain, plain)


def is_single_valued(attribute: str) -> bool:
    """Whether it has one value at a time, so that a new value closes the old one."""
    return attribute in _SINGLE_VALUED or attribute.startswith(_FAVOURITE)


def is_by_assistant(attribute: str) -> bool:
    return attribute.startswith(NOTED_BY)


def is_sentence(attribute: str) -> bool:
    """Whether its values are whole statements, which have nothing to do with one another."""
    return attribute in (NOTE, SAID) or is_by_assistant(attribute)


def is_known(attribute: str) -> bool:
    is_listed = attribute in (NOTE, *MILESTONES) or attribute in languages.glossary("attributes")
    return is_listed or roles.of(attribute) is not None


def family(attribute: str) -> tuple[str, ...]:
    """The attributes whose claims are worked out together with this one's."""
    return LIKINGS if attribute in LIKINGS else (attribute,)


def named_in(text: str) -> list[str]:
    """The attributes that a text in any language has a word for."""
    glossary = languages.glossary("attributes")
    found = [glossary[word] for word in terms.words(text) if word in glossary and len(word) > 4]
    return list(dict.fromkeys([*roles.named_in(text), *found]))


def value_key(attribute: str, value: str) -> str:
    """Normalise a value, so that two wordings of it compare equal.

    The key is empty if the value only repeats the attribute, as in "dog: a dog".
    """
    if is_sentence(attribute):  # order, a "not" and a sign all count. Only an entity's key begins with "@".
        folded = " ".join(terms.fold(value).split())
        return folded.strip("@.! ") or f".{folded}"  # an empty key would match any other
    bare = " ".join(terms.content_words(value))
    if (roles.of(bare) or canonical(bare)) == (roles.of(attribute) or attribute):
        return ""
    return " ".join([*terms.phrase_key(value), *_SIGNIFICANT_SUFFIX.findall(value)])
