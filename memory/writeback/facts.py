"""The model proposes a fact, and this decides whether the user stated it, of whom, and to what effect."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

from memory import entities, languages, sensitive, terms
from memory.claims import attributes
from memory.claims.dates import dated
from memory.claims.timeline import Effect, Fact
from memory.entities import USER
from memory.languages import cue
from memory.text import one_line
from memory.writeback import evidence
from memory.writeback.evidence import SOMEONE_ELSE, Passage, Quote
from memory.writeback.exchanges import Exchange, lowered
from memory.writeback.proposal import ProposedFact

_GROUNDED = 0.6  # the share of a value's words that must be in the text
_LONGEST_NAME = 60  # of a subject or an attribute
_SOON = timedelta(days=7)
_OPTION = re.compile(r"^\W{0,3}(\d)[.)]\s+(.+)", re.MULTILINE)
_ORDINALS = {"first": "1", "pertama": "1", "second": "2", "kedua": "2", "third": "3", "ketiga": "3"}


@dataclass(frozen=True, kw_only=True)
class Finding:
    fact: Fact
    effect: Effect
    exchange: Exchange
    accepts: bool = False  # its value is from the bot's proposal


def judge(proposed: ProposedFact, exchanges: Sequence[Exchange], zone: ZoneInfo) -> Finding | None:
    quote = evidence.locate(proposed.quote, exchanges)
    attribute = attributes.canonical(proposed.attribute)
    if not quote or not quote.exchange.is_earnest or not 0 < len(attribute) <= _LONGEST_NAME:
        return None
    fact = Fact(
        type=proposed.type,
        subject=USER if entities.means_user(proposed.subject) else one_line(proposed.subject, _LONGEST_NAME),
        attribute=attribute,
        value=_without_ending(proposed.value),
        quote=quote.text,
    )
    if terms.share_present(fact.value, quote.text) < _GROUNDED and not quote.exchange.may_accept:
        quote = evidence.clause_with(fact.value, quote.exchange) or quote  # it quoted the one next door
        fact = dataclasses.replace(fact, quote=quote.text)
    passage = quote.around(fact.value)
    if terms.share_present(fact.value, quote.text) >= _GROUNDED:
        finding = _stated(fact, proposed.status, quote, passage)
    else:
        finding = _accepted(fact, quote.exchange)
    if not finding or _is_secret(finding, passage):
        return None
    said_at = (quote.exchange.prompt if finding.accepts and quote.exchange.prompt else quote.exchange.said).at
    fact = dated(finding.fact, passage.clause, said_at.astimezone(zone))
    is_far_off = fact.first_day and fact.first_day > (said_at + _SOON).date()
    if is_far_off and fact.attribute in ("lives in", "job", "employer"):  # "I'm moving to Jakarta next year"
        fact = dataclasses.replace(fact, type="event", attribute=f"{fact.attribute} (planned)")
    return dataclasses.replace(finding, fact=fact)


def _without_ending(value: str) -> str:
    """The value of "quit Lidl" is Lidl. That it is over is read from the message."""
    bare = cue("leaves").sub("", cue("parts_with").sub("", value))
    return value if bare == value else " ".join(entities.telling_words(cue("tells_time").sub("", bare)))


def _is_secret(finding: Finding, passage: Passage) -> bool:
    asked = finding.exchange.prompt_words.rpartition(". ")[2]
    is_bare_answer = asked.endswith("?") and len(finding.exchange.said.text.split()) <= 3
    texts = finding.fact.wording, finding.fact.quote, passage.clause, asked if is_bare_answer else ""
    return any(map(sensitive.is_secret, texts))


def _accepted(fact: Fact, exchange: Exchange) -> Finding | None:
    """ "Oke, yang kedua" is a decision, though its words are the bot's."""
    if not exchange.prompt or not exchange.may_accept or fact.type != "decision":
        return None
    options = dict(_OPTION.findall(exchange.prompt.text))
    chosen = [options[n] for word in terms.words(fact.quote) if (n := _ORDINALS.get(word, word)) in options]
    if terms.share_present(fact.value, chosen[0] if chosen else exchange.prompt.text) < _GROUNDED:
        if not chosen:
            return None
        fact = dataclasses.replace(fact, value=one_line(chosen[0].replace("*", ""), 200))
    if attributes.is_known(fact.attribute) and fact.attribute != "date":  # a yes is no evidence of a job
        return None
    if not terms.share_present(fact.subject, exchange.prompt.text):
        fact = dataclasses.replace(fact, subject=USER)
    return Finding(fact=_with_own_dates_apart(fact), effect="holds", exchange=exchange, accepts=True)


def _stated(fact: Fact, status: str, quote: Quote, passage: Passage) -> Finding | None:
    exchange = quote.exchange
    if passage.is_question or passage.is_supposed or not passage.is_earnest:
        return None
    if not (subject := _subject(fact, passage, exchange)):
        return None
    fact = _with_role(dataclasses.replace(fact, subject=subject), passage)
    effect = _effect(fact, status, passage, exchange)
    if effect in ("ends", "denies"):
        kind = "possession" if passage.parts_with else fact.type
        return Finding(fact=dataclasses.replace(fact, type=kind), effect=effect, exchange=exchange)
    filed = _filed(fact, passage, exchange)
    if filed is None:
        return None
    filed = _with_own_dates_apart(_qualified(filed, status, passage))
    return Finding(
        fact=filed, effect=effect if filed.attribute == fact.attribute else "holds", exchange=exchange
    )


def _filed(fact: Fact, passage: Passage, exchange: Exchange) -> Fact | None:
    """The fact under an attribute that the user's words bear out, or else in those words themselves."""
    likes = languages.sign("likes")
    says_likes = bool(likes and likes.search(passage.lead_in))
    if fact.attribute in attributes.VACUOUS:
        if not says_likes:
            return None
        fact = dataclasses.replace(fact, type="preference", attribute="likes")
    if fact.attribute == "job" and re.search(rf"{cue('works_at').pattern} $", passage.lead_in):
        fact = dataclasses.replace(fact, attribute="employer")
    if cue("favourite").search(passage.lead_in) and terms.share_present(fact.attribute, passage.lead_in) == 1:
        fact = dataclasses.replace(fact, attribute=attributes.favourite(fact.attribute))
    if (fact.subject, fact.attribute) == (USER, "date") and not passage.whose():  # "the wedding is on 4 May"
        fact = dataclasses.replace(fact, subject="".join(entities.telling_words(passage.lead_in)[:1]) or USER)
    is_positive = attributes.is_known(fact.attribute) or fact.attribute in attributes.PLAIN_VERBS
    is_contradicted = is_positive and passage.negation and not _is_negative(fact)
    if is_contradicted and says_likes:
        return dataclasses.replace(fact, type="preference", attribute="dislikes")

    sign = languages.sign(fact.attribute)
    is_shown = not sign or sign.search(f"{exchange.prompt_words} {passage.sentence}")
    is_activity = (
        fact.attribute == "job" and fact.value.endswith("ing") and " " not in fact.value
    )  # "I am sewing"
    if not is_contradicted and not is_activity and (is_shown or languages.is_unknown(exchange.said.text)):
        return fact
    if fact.subject != USER or USER not in passage.whose():
        return None
    return dataclasses.replace(fact, attribute=attributes.SAID, value=fact.quote)


def _subject(fact: Fact, passage: Passage, exchange: Exchange) -> str | None:
    """Whom it is really about. "My sister is a nurse" is about the sister, whatever the model says."""
    named = passage.whose()
    first = named[0] if named and USER not in named else USER
    if fact.subject == USER or (fact.attribute == "name" and fact.subject.lower() == fact.value.lower()):
        if first == SOMEONE_ELSE:
            return None
        # "My dog is Bimo" is about the user's having a dog.
        return USER if first in (USER, fact.attribute) or fact.attribute == "pet" else first
    is_named = terms.share_present(fact.subject, f"{exchange.prompt_words} {passage.words}") >= _GROUNDED
    is_named |= bool(set(entities.roles_in(fact.subject)) & set(entities.roles_in(passage.words)))
    is_own_trait = attributes.is_known(fact.attribute) and fact.attribute not in ("date", "name")
    if is_named and not (
        named == [USER] and is_own_trait and not terms.share_present(fact.subject, passage.lead_in)
    ):
        return fact.subject
    return None if not named or first == SOMEONE_ELSE else first


def _with_role(fact: Fact, passage: Passage) -> Fact:
    """A name given to a role is filed one way, as "dog: Bimo", so that the entity can be found."""
    roles = entities.roles_in(fact.subject)
    if roles and fact.attribute in ("name", roles[-1]):
        fact = dataclasses.replace(fact, subject=USER, attribute=roles[-1])
    elif fact.attribute in ("pet", "pets", "pet name", "has") and (
        roles := entities.roles_in(passage.clause)
    ):
        fact = dataclasses.replace(fact, attribute=roles[-1])
    return dataclasses.replace(fact, type="relationship") if entities.is_role(fact.attribute) else fact


def _effect(fact: Fact, status: str, passage: Passage, exchange: Exchange) -> Effect:
    """It takes two signs to end a fact, of the model's word, a "not" and a "no longer"; or a plain "sold"."""
    is_negated = passage.negation and not _is_negative(fact)
    if is_negated and re.fullmatch(
        rf"{cue('denies').pattern} (?:\w+ )?", passage.lead_in[passage.clause.rfind(passage.negation) :]
    ):
        return "denies"
    signs = status == "ended", is_negated, evidence.shows("stops", passage.sentence, exchange)
    has_left = not is_negated and re.search(rf"{cue('leaves').pattern} $", passage.lead_in)
    if (
        sum(map(bool, signs)) >= 2
        or has_left
        or (passage.parts_with and not attributes.is_single_valued(fact.attribute))
    ):
        return "ends"
    can_be_replaced = not entities.is_role(fact.attribute) or fact.attribute in entities.SOLE_ROLES
    is_changed = status == "changed" and evidence.shows("changes", passage.sentence, exchange)
    return (
        "replaces" if is_changed and can_be_replaced and not cue("also").search(passage.sentence) else "holds"
    )


def _is_negative(fact: Fact) -> bool:
    return fact.attribute == "dislikes" or bool(
        cue("negates").search(lowered(f"{fact.attribute} {fact.value}"))
    )


def _qualified(fact: Fact, status: str, passage: Passage) -> Fact:
    """A wish, a past or a second job must not take the place of what is so now."""
    is_trait = attributes.is_known(fact.attribute) and fact.attribute != "date"
    is_past = cue("formerly").search(passage.clause) or (
        status == "ended" and cue("past").search(passage.clause)
    )
    if is_trait and cue("wants").search(passage.lead_in):
        return dataclasses.replace(fact, type="goal", attribute=f"{fact.attribute} (hoped for)")
    if is_trait and fact.attribute not in ("hometown", "birthday") and is_past:
        return dataclasses.replace(fact, attribute=f"{fact.attribute} (in the past)")
    if fact.attribute in ("job", "employer") and cue("also").search(passage.lead_in):
        return dataclasses.replace(fact, attribute=f"other {fact.attribute}")
    return fact


def _with_own_dates_apart(fact: Fact) -> Fact:
    """A launch has one date. A person has many, and none replaces another."""
    is_ambiguous = fact.subject == USER and fact.attribute == "date"
    return dataclasses.replace(fact, type="event", attribute="plan") if is_ambiguous else fact


def denied(value: str, finding: Finding) -> bool:
    """Whether the message of a finding says that this other value, of the same attribute, is wrong."""
    exchange = finding.exchange
    words = lowered(exchange.said.text[:2000])
    refused = " ".join(re.findall(rf"{cue('denies').pattern}((?: [\w']+){{1,3}})", words))
    if terms.share_present(value, refused) == 1:
        return terms.share_present(finding.fact.value, refused) < 1
    # "Bima must be hungry." "No, he is called Bimo."
    is_correcting = cue("corrects").search(words) and not cue("also").search(words)
    is_news = (
        cue("changes").search(cue("corrects").sub(" ", words)) or finding.fact.attribute in attributes.LIKINGS
    )
    was_said = terms.share_present(value, exchange.prompt_words) == 1 and not terms.share_present(
        value, words
    )
    return bool(is_correcting and was_said and not is_news)
