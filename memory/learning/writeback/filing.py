"""Whom a stated fact is about, and under what attribute. The user's words outrank the model's."""

import re
from dataclasses import replace

from memory.claims import attributes, entities
from memory.claims.entities import USER
from memory.claims.timeline import Fact
from memory.learning.writeback.effects import is_negated
from memory.learning.writeback.evidence import SOMEONE_ELSE, Passage
from memory.learning.writeback.exchanges import Exchange
from memory.text import languages, lowered, terms
from memory.text.languages import cue


def subject(fact: Fact, passage: Passage, exchange: Exchange) -> str | None:
    """ "My sister is a nurse" is about the sister, whatever the model says."""
    named = passage.whose()
    first = named[0] if named and USER not in named else USER
    if fact.subject == USER or (fact.attribute == "name" and fact.subject.lower() == fact.value.lower()):
        if first == SOMEONE_ELSE:
            return None
        # "My dog is Bimo" is about the user's having a dog.
        return USER if first in (USER, fact.attribute) or fact.attribute == "pet" else first

    is_named = terms.share_present(fact.subject, f"{exchange.prompt_words} {passage.words}") > 0.5
    is_named |= not set(entities.roles_in(fact.subject)).isdisjoint(entities.roles_in(passage.words))
    # "I like dogs" is not about dogs.
    is_users_trait = named == [USER] and _is_trait(fact) and fact.attribute != "name"
    if is_named and (not is_users_trait or terms.share_present(fact.subject, passage.lead_in)):
        return fact.subject
    return None if not named or first == SOMEONE_ELSE else first


def with_role(fact: Fact, passage: Passage) -> Fact:
    """A name given to a role is filed one way, as "dog: Bimo", so that the entity can be found."""
    of_subject, in_clause = entities.roles_in(fact.subject), entities.roles_in(passage.clause)
    if of_subject and fact.attribute in ("name", of_subject[-1]):
        fact = replace(fact, subject=USER, attribute=of_subject[-1])
    elif in_clause and fact.attribute in ("pet", "pets", "pet name", "has"):
        fact = replace(fact, attribute=in_clause[-1])
    return replace(fact, type="relationship") if entities.is_role(fact.attribute) else fact


def refined(fact: Fact, passage: Passage) -> Fact:
    """Filed as it will be the next time, so that a new value can find the old one."""
    lead_in = passage.lead_in
    if fact.attribute in attributes.NOT_FACTS and _says_likes(passage):
        return replace(fact, type="preference", attribute="likes")
    if fact.attribute == "job" and re.search(rf"{cue('works_at').pattern} $", lead_in):
        return replace(fact, attribute="employer")
    if fact.attribute == "lives in" and re.search(rf"{cue('comes_from').pattern} $", lead_in):
        return replace(fact, attribute="hometown")
    if cue("favourite").search(lead_in) and terms.share_present(fact.attribute, lead_in) == 1:
        return replace(fact, attribute=attributes.favourite(fact.attribute))
    if (fact.subject, fact.attribute) == (USER, "date") and not passage.whose():  # "the wedding is on 4 May"
        return replace(fact, subject="".join(entities.naming_words(lead_in)[:1]) or USER)
    return fact


def borne_out(fact: Fact, passage: Passage, exchange: Exchange) -> Fact | None:
    """The fact, if the words show its attribute to be meant; or else, if it is the user's, in their words."""
    if fact.attribute in attributes.NOT_FACTS or not _says_something(fact.value):
        return None
    if fact.attribute in attributes.LIKINGS and not attributes.value_key(fact.attribute, fact.value):
        return None  # "likes: suka"
    is_positive = attributes.is_known(fact.attribute) or fact.attribute in attributes.PLAIN_VERBS
    is_contradicted = is_positive and is_negated(fact, passage)
    if is_contradicted and _says_likes(passage):
        return replace(fact, type="preference", attribute="dislikes")
    if fact.attribute == "likes" and not passage.lead_in and cue("negates").search(passage.clause):
        return in_own_words(fact)  # "lari bukan hobiku"

    sign = languages.attribute_cue(fact.attribute)
    # A clause that names its subject speaks for itself. One that doesn't leans on what came before.
    context = passage.clause if passage.names_someone else f"{exchange.prompt_words} {passage.sentence}"
    is_shown = not sign or sign.search(context)
    is_misfiled = is_contradicted or (fact.attribute == "job" and _is_activity(fact.value, passage))
    if not is_misfiled and (is_shown or languages.is_unknown(exchange.said.text)):
        return fact
    return in_own_words(fact)


def _is_activity(value: str, passage: Passage) -> bool:
    """Not a job, but "I am sewing", or how work went today."""
    is_bare = not (passage.names_someone or entities.naming_words(passage.lead_in))
    is_of_one_day = cue("tells_time").search(passage.sentence.partition(passage.clause)[0])
    return bool((is_bare and is_of_one_day) or re.fullmatch(r"\w+ing", value))


def in_own_words(fact: Fact) -> Fact | None:
    """The quote as it stands, if it is the user telling of themselves, not of the moment or the bot."""
    words = lowered(fact.quote)
    is_passing = (
        fact.attribute in attributes.NOT_FACTS or cue("yours").search(words) or cue("passing").search(words)
    )
    if (
        is_passing
        or cue("commands").search(words)
        or cue("remind_me").match(words)
        or not cue("own").search(words)
        or not _says_something(cue("empty_words").sub(" ", words))
    ):
        return None
    return replace(fact, subject=USER, attribute=attributes.SAID, value=fact.quote)


def _says_something(phrase: str) -> bool:
    return bool(entities.naming_words(phrase) or terms.written_as_names(phrase)) and not cue(
        "self"
    ).fullmatch(phrase.lower())


def qualified(fact: Fact, status: str, passage: Passage) -> Fact:
    """A wish, a past or a second job must not take the place of what is so now."""
    if not _is_trait(fact):
        return fact
    if cue("wants").search(passage.lead_in):
        return replace(fact, type="goal", attribute=f"{fact.attribute} (hoped for)")
    is_past = cue("formerly").search(passage.clause) or (
        status == "ended" and cue("past").search(passage.clause)
    )
    if is_past and fact.attribute not in ("hometown", "birthday"):
        return replace(fact, attribute=f"{fact.attribute} (in the past)")
    if fact.attribute in ("job", "employer") and cue("also").search(passage.lead_in):
        return replace(fact, attribute=f"other {fact.attribute}")
    return fact


def with_own_dates_apart(fact: Fact) -> Fact:
    """A launch has one date. A person has many, and none replaces another."""
    is_ambiguous = fact.subject == USER and fact.attribute == "date"
    return replace(fact, type="event", attribute="plan") if is_ambiguous else fact


def _is_trait(fact: Fact) -> bool:
    return attributes.is_known(fact.attribute) and fact.attribute != "date"


def _says_likes(passage: Passage) -> bool:
    sign = languages.attribute_cue("likes")
    return bool(sign and sign.search(passage.lead_in))
