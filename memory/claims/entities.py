"""Who and what claims are about. "Bimo", "my dog" and "anjingku" are one entity, and share one key."""

from functools import cache

from memory.database.connection import Db
from memory.text import languages, terms
from memory.text.languages import cue

USER = "user"  # the subject, and its key, in claims about the person themselves

CLOSE_ROLES = frozenset({
    "wife", "husband", "partner", "mother", "father", "child", "son", "daughter", "sister", "brother",
    "older sibling", "younger sibling", "dog", "cat",
})  # fmt: skip
SOLE_ROLES = frozenset({"wife", "husband", "partner", "boss"})  # where a new one usually succeeds the last


@cache
def _role_words() -> dict[str, str]:
    endings = ("", *languages.all_of("endings"))
    return {word + ending: role for word, role in languages.glossary("roles").items() for ending in endings}


def role(word: str) -> str | None:
    """What a word such as "mum" or "anjingku" says that someone is to the person."""
    return _role_words().get(word)


def roles_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(role, terms.words(text)))))


def is_role(attribute: str) -> bool:
    return languages.glossary("roles").get(attribute) == attribute


def naming_words(phrase: str) -> list[str]:
    """A phrase's content words, apart from "user", which a model writes for "my"."""
    return [word for word in terms.content_words(phrase) if word != USER]


def name_key(phrase: str) -> str:
    """Normalise a name, leaving out any role, so that "my dog Bimo" and "Bimo" compare equal."""
    words = naming_words(phrase) or terms.words(phrase)
    return " ".join(terms.phrase_key(" ".join(word for word in words if not role(word))))


def means_user(subject: str) -> bool:
    return all(
        word in (USER, "the", "me", "myself") or cue("self").fullmatch(word) for word in terms.words(subject)
    )


async def resolve(db: Db, person_id: int, subject: str) -> str:
    """Find a subject's key. A role such as "my dog" resolves to a name, if the person has exactly one."""
    if means_user(subject):
        return USER
    if (key := name_key(subject)) or not (roles := roles_in(subject)):
        return key
    names = await db.fetch(
        """
        SELECT value_key FROM claims
        WHERE (person_id, subject_key, attribute) = ($1, $2, $3) AND value_key <> '' AND ending IS NULL
        """,
        person_id,
        USER,
        roles[-1],
    )
    return names[0]["value_key"] if len(names) == 1 else roles[-1]
