"""The model proposes a fact, and this decides whether the user stated it, of whom, and to what effect."""

import dataclasses
import re
from collections.abc import Sequence
from dataclasses import dataclass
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
        value=proposed.value,
        quote=quote.text,
    )
    passage = quote.around(fact.value)
    if terms.share_present(fact.value, quote.text) >= _GROUNDED:
        finding = _stated(fact, proposed.status, quote, passage)
    else:
        finding = _accepted(fact, quote.exchange)
    if not finding or _is_secret(finding, passage):
        return None
    said_at = (quote.exchange.prompt if finding.accepts and quote.exchange.prompt else quote.exchange.said).at
    fact = dated(finding.fact, passage.clause, said_at.astimezone(zone))
    return dataclasses.replace(finding, fact=fact)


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
    if passage.is_question or not passage.is_meant or not (subject := _subject(fact, passage, exchange)):
        return None
    fact = _with_role(dataclasses.replace(fact, subject=subject), passage)
    effect = _effect(fact, status, passage, exchange)
    if effect == "ends":
        kind = "possession" if cue("parts_with").search(passage.clause) else fact.type
        return Finding(fact=dataclasses.replace(fact, type=kind), effect=effect, exchange=exchange)
    if effect == "denies":
        return Finding(fact=fact, effect=effect, exchange=exchange)
    fact = _with_own_dates_apart(_qualified(fact, passage))
    sign = languages.sign(fact.attribute)
    if sign and not sign.search(f"{exchange.prompt_words} {passage.sentence}"):
        return (
            Finding(fact=fact, effect=effect, exchange=exchange)
            if languages.is_unknown(exchange.said.text)
            else None
        )
    return Finding(fact=fact, effect=effect, exchange=exchange)


def _subject(fact: Fact, passage: Passage, exchange: Exchange) -> str | None:
    """Whom it is really about. "My sister is a nurse" is about the sister, whatever the model says."""
    named = passage.whose()
    first = named[0] if named else USER
    if fact.subject == USER:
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
    if re.search(rf"{cue('denies').pattern} (?:\w+ )?$", passage.lead_in) and not _is_negative(fact):
        return "denies"
    is_over = cue("parts_with").search(passage.clause) or (
        status == "ended" and evidence.shows("stops", passage.sentence, exchange)
    )
    is_negated = cue("negates").search(passage.lead_in) and not _is_negative(fact)
    if is_over or (is_negated and (fact.attribute != "likes" or cue("stops").search(passage.clause))):
        return "ends"
    can_be_replaced = not entities.is_role(fact.attribute) and not cue("also").search(passage.sentence)
    is_changed = status == "changed" and evidence.shows("changes", passage.sentence, exchange)
    return "replaces" if is_changed and can_be_replaced else "holds"


def _is_negative(fact: Fact) -> bool:
    return fact.attribute == "dislikes" or bool(
        cue("negates").search(lowered(f"{fact.attribute} {fact.value}"))
    )


def _qualified(fact: Fact, passage: Passage) -> Fact:
    """A wish, a past or a second job must not take the place of what is so now."""
    is_trait = attributes.is_known(fact.attribute) and fact.attribute != "date"
    if fact.attribute == "likes" and cue("negates").search(passage.lead_in) and not _is_negative(fact):
        return dataclasses.replace(fact, attribute="dislikes")
    if is_trait and cue("wants").search(passage.lead_in):
        return dataclasses.replace(fact, type="goal", attribute=f"{fact.attribute} (hoped for)")
    if is_trait and fact.attribute != "hometown" and cue("formerly").search(passage.clause):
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
