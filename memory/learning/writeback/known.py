"""What was known when a batch was said: the facts, entities and lessons that a model may name by number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memory import lessons
from memory.claims import Claim, attributes, entities, relevance
from memory.claims.queries import COLUMNS
from memory.database.connection import Db
from memory.database.query import Query, rows_as, together
from memory.learning.writeback.conversation import Exchange
from memory.lessons import Lesson
from memory.text import count_tokens, terms

_MOST_KEYWORDS = 120
_MOST_FACTS = 60
_MOST_RULES = 20
_LINE = 5  # tokens for a number and an entity's mark


@dataclass(frozen=True, kw_only=True)
class Known:
    """A number is a place in one of these lists, from 1. It is no id, so it cannot name anyone else's row."""

    facts: Sequence[Claim] = ()
    rules: Sequence[Lesson] = ()

    @cached_property
    def marks(self) -> dict[str, str]:
        """What stands for each entity in the request, such as "E2", by its key."""
        keys = (key for fact in self.facts for key in (fact.subject_key, fact.value_key))
        return {key: f"E{n}" for n, key in enumerate(dict.fromkeys(filter(entities.is_key, keys)), 1)}


async def load(db: Db, person_id: int, exchanges: Sequence[Exchange], tokens: int) -> Known:
    """As many as fit, of those that bear most on these exchanges. They are listed in the order of saying."""
    first = exchanges[0].said[0]
    facts, rules = await together(
        db, _facts_query(person_id, exchanges), lessons.in_force_before_query(person_id, first.at, first.id)
    )
    keywords = set(terms.keywords(_words(exchanges)))
    rules.sort(key=lambda each: (not keywords.isdisjoint(terms.keywords(each.rule)), each.learned_at))
    rules = rules[::-1][:_MOST_RULES]
    rule_costs = _fitting([each.rule for each in rules], tokens // 3)
    fact_costs = _fitting([each.wording for each in facts], tokens - sum(rule_costs))
    return Known(
        facts=sorted(facts[: len(fact_costs)], key=lambda each: (each.valid_from, each.id)),
        rules=sorted(rules[: len(rule_costs)], key=lambda each: each.id),
    )


def _fitting(lines: Sequence[str], tokens: int) -> list[int]:
    """The costs of the first lines that fit."""
    costs: list[int] = []
    for line in lines:
        if sum(costs) + (cost := count_tokens(line) + _LINE) > tokens:
            break
        costs.append(cost)
    return costs


def _words(exchanges: Sequence[Exchange]) -> str:
    """The user's first, since only so many keywords are looked up."""
    lead_ins = (message.text[-500:] for each in exchanges for message in reversed(each.lead_in))
    return " ".join([*(each.text[:2000] for each in exchanges), *lead_ins])


def _facts_query(person_id: int, exchanges: Sequence[Exchange]) -> Query[list[Claim]]:
    """The claims that held during these exchanges and did not come of them alone, most relevant first.

    An ending may share no word with its fact, so the core and the latest claims are candidates too. So are
    those that the replies were given, which recall found by meaning. A keyword that only one claim has
    weighs 1, and the other leads are weighed against that.
    """
    said = [message for each in exchanges for message in each.said]
    held = "claim.valid_from <= $4 AND coalesce(claim.valid_until >= $3, true)"
    return Query(
        f"""
        WITH by_keyword AS ({relevance.KEYWORD_MATCHES}), by_source AS (
            SELECT DISTINCT claim_id, 1 FROM statements WHERE message_id = ANY($5 || $6::bigint[])
        ), core AS (
            SELECT id, 0.5 / (rank + 1) FROM claims claim WHERE person_id = $1 AND {held}
            ORDER BY rank, valid_from DESC LIMIT {_MOST_FACTS}
        ), given_to_replies AS (
            SELECT unnest(claim_ids), 0.15 FROM (
                SELECT claim_ids FROM traces WHERE person_id = $1 AND reply_id > ($5::bigint[])[1]
                ORDER BY reply_id LIMIT $8
            ) replies
        ), latest AS (
            SELECT id, 0.05 FROM claims claim WHERE person_id = $1 AND {held}
            ORDER BY valid_from DESC LIMIT {_MOST_FACTS // 3}
        ), leads AS (
            TABLE by_keyword UNION ALL TABLE by_source UNION ALL TABLE core
            UNION ALL TABLE given_to_replies UNION ALL TABLE latest
        ), best AS MATERIALIZED (
            SELECT id, subject_key, value_key, sum(weight) AS score FROM leads JOIN claims claim USING (id)
            WHERE person_id + 0 = $1::bigint AND {held} GROUP BY id, subject_key, value_key
            ORDER BY score DESC, id DESC LIMIT {_MOST_FACTS}
        ), around AS (  -- who an entity is matters as much as its best claim, and the rest of it less
            SELECT claim.id, score * CASE WHEN subject_key = 'user' OR attribute = '{entities.NICKNAME}'
                THEN 1 ELSE 0.6 END
            FROM (
                SELECT key, max(score) AS score FROM best, unnest(ARRAY[subject_key, value_key]) key
                WHERE key ^@ '@' GROUP BY key
            ) entity, LATERAL (
                SELECT * FROM claims WHERE (person_id, subject_key) = ($1, key)
                UNION ALL SELECT * FROM claims WHERE (person_id, value_key) = ($1, key) AND value_key ^@ '@'
            ) claim
            WHERE {held}
        ), scored AS MATERIALIZED (
            SELECT id, max(score) AS score FROM (SELECT id, score FROM best UNION ALL TABLE around) found
            GROUP BY id
        )
        SELECT {COLUMNS} FROM scored JOIN claims claim USING (id)
        WHERE EXISTS (
            SELECT FROM statements WHERE claim_id = claim.id AND (at, message_id) <= ($4, $7)
                AND (message_id <> ALL($5) OR is_kept AND attribute <> '{attributes.NOTE}')
        )
        ORDER BY score DESC, valid_from DESC, id LIMIT {_MOST_FACTS}
        """,
        person_id,
        relevance.keyword_queries(person_id, _words(exchanges), _MOST_KEYWORDS),
        said[0].at,
        said[-1].at,
        [message.id for message in said],
        [message.id for each in exchanges for message in each.lead_in],
        said[-1].id,
        len(exchanges),
        read=rows_as(Claim),
    )
