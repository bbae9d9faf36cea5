"""The model proposes a fact, and this decides whether the user stated it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from memory.claims import attributes, entities
from memory.claims.dates import with_dates
from memory.claims.entities import USER
from memory.claims.timeline import Effect, Fact
from memory.learning.writeback import effects, evidence, filing
from memory.learning.writeback.evidence import Passage
from memory.learning.writeback.exchanges import Exchange
from memory.learning.writeback.proposal import ProposedFact
from memory.text import one_line, sensitive, terms
from memory.text.languages import cue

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


def judge(
    proposed: ProposedFact, exchanges: Sequence[Exchange], zone: ZoneInfo, *, is_model_small: bool = False
) -> Finding | None:
    quote = evidence.locate(proposed.quote, exchanges)
    attribute = attributes.canonical(proposed.attribute)
    if not quote or not quote.exchange.is_earnest or not 0 < len(attribute) <= _LONGEST_NAME:
        return None
    fact = Fact(
        type=proposed.type,
        subject=USER if entities.means_user(proposed.subject) else one_line(proposed.subject, _LONGEST_NAME),
        attribute=attribute,
        value=_without_verb(proposed.value),
        quote=quote.text,
    )
    if terms.share_present(fact.value, quote.text) < _GROUNDED and not quote.exchange.may_accept:
        quote = evidence.clause_with(fact.value, quote.exchange) or quote  # it quoted the one next door
        fact = replace(fact, quote=quote.text)
    passage = quote.around(fact.value)
    if terms.share_present(fact.value, quote.text) >= _GROUNDED:
        finding = _stated(fact, proposed.status, quote.exchange, passage, is_model_small)
    else:
        finding = _accepted(fact, quote.exchange)
    if not finding or _is_secret(finding, passage):
        return None
    said_at = (quote.exchange.prompt if finding.accepts and quote.exchange.prompt else quote.exchange.said).at
    fact = with_dates(finding.fact, passage.clause, said_at.astimezone(zone))
    is_far_off = fact.first_day and fact.first_day > (said_at + _SOON).date()
    if is_far_off and fact.attribute in attributes.CIRCUMSTANCES:  # "I'm moving to Jakarta next year"
        fact = replace(fact, type="event", attribute=f"{fact.attribute} (planned)")
    return replace(finding, fact=fact)


def _without_verb(value: str) -> str:
    """The value in "quit Lidl" or "work at Lidl" is Lidl. The verb is read from the message."""
    bare = cue("leaves").sub("", cue("parts_with").sub("", value))
    if bare != value:
        return " ".join(entities.naming_words(cue("tells_time").sub("", bare)))
    return cue("works_at").sub("", value).strip()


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
        fact = replace(fact, value=one_line(chosen[0].replace("*", ""), 200))
    if attributes.is_known(fact.attribute) and fact.attribute != "date":  # a yes is no evidence of a job
        return None
    if not terms.share_present(fact.subject, exchange.prompt.text):
        fact = replace(fact, subject=USER)
    return Finding(fact=filing.with_own_dates_apart(fact), effect="holds", exchange=exchange, accepts=True)


def _stated(
    fact: Fact, status: str, exchange: Exchange, passage: Passage, is_model_small: bool
) -> Finding | None:
    if passage.is_question or passage.is_supposed or not passage.is_earnest:
        return None
    if not (subject := filing.subject(fact, passage, exchange)):
        return None
    fact = filing.with_role(replace(fact, subject=subject), passage)
    effect = effects.of(fact, status, passage, exchange)
    if effect in ("ends", "denies"):
        fact = replace(fact, type="possession") if passage.parts_with else fact
        return Finding(fact=fact, effect=effect, exchange=exchange)
    refined = filing.refined(fact, passage)
    # A small model's own names for attributes are as often wrong as right.
    is_trusted = not is_model_small or attributes.is_checkable(refined.attribute)
    filed = filing.borne_out(refined, passage, exchange) if is_trusted else filing.in_own_words(refined)
    if not filed:
        return None
    filed = filing.with_own_dates_apart(filing.qualified(filed, status, passage))
    effect = effect if filed.attribute == fact.attribute else "holds"
    return Finding(fact=filed, effect=effect, exchange=exchange)
