"""What a statement does to what was known: adds to it, replaces it, ends it, or shows that it was wrong."""

import re

from memory.claims import attributes, entities
from memory.claims.timeline import Effect, Fact
from memory.learning.writeback import evidence
from memory.learning.writeback.evidence import Passage
from memory.learning.writeback.exchanges import Exchange
from memory.text import lowered, terms
from memory.text.languages import cue


def is_negated(fact: Fact, passage: Passage) -> bool:
    """Whether the user said "not" where the fact doesn't."""
    says_not = fact.attribute == "dislikes" or cue("negates").search(
        lowered(f"{fact.attribute} {fact.value}")
    )
    return bool(passage.negation) and not says_not


def of(fact: Fact, status: str, passage: Passage, exchange: Exchange) -> Effect:
    from_not = passage.lead_in[passage.clause.rfind(passage.negation) :]
    if is_negated(fact, passage) and re.fullmatch(rf"{cue('denies').pattern} (?:\w+ )?", from_not):
        return "denies"
    if _ends(fact, status, passage, exchange):
        return "ends"
    is_changed = status == "changed" and evidence.shows("changes", passage.sentence, exchange)
    can_be_replaced = not entities.is_role(fact.attribute) or fact.attribute in entities.SOLE_ROLES
    is_another = cue("also").search(passage.sentence)
    return "replaces" if is_changed and can_be_replaced and not is_another else "holds"


def _ends(fact: Fact, status: str, passage: Passage, exchange: Exchange) -> bool:
    """It takes a plain "sold" or "quit"; or two of the model's word, a "not" and a "no longer"."""
    is_sold = passage.parts_with and not attributes.is_single_valued(fact.attribute)
    is_left = not passage.negation and re.search(rf"{cue('leaves').pattern} $", passage.lead_in)
    signs = status == "ended", is_negated(fact, passage), evidence.shows("stops", passage.sentence, exchange)
    return bool(is_sold or is_left or sum(signs) >= 2)


def corrects(fact: Fact, exchange: Exchange, old_value: str) -> bool:
    """Whether the message that states a fact says that this other value of its attribute is wrong."""
    words = lowered(exchange.said.text[:2000])
    refused = " ".join(re.findall(rf"{cue('denies').pattern}((?: [\w']+){{1,3}})", words))
    if terms.share_present(old_value, refused) == 1:
        return terms.share_present(fact.value, refused) < 1
    # "Bima must be hungry." "No, he is called Bimo."
    is_correcting = cue("corrects").search(words) and not cue("also").search(words)
    is_news = cue("changes").search(cue("corrects").sub(" ", words)) or fact.attribute in attributes.LIKINGS
    was_bots = terms.share_present(old_value, exchange.prompt_words) == 1
    return bool(is_correcting and was_bots and not terms.share_present(old_value, words) and not is_news)
