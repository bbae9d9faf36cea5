"""What is near a plan to forget, and is taken only if the owner says so."""

import difflib
import itertools
from collections.abc import Collection
from functools import partial

from memory import archive, recall
from memory.archive import Message, filtering
from memory.archive.filtering import Filter
from memory.claims import Claim, attributes, entities
from memory.database.connection import Db, Pool
from memory.database.tables import Registry
from memory.lifecycle.forgetting import finding, rows
from memory.lifecycle.forgetting.planning import Plan, having_any
from memory.lifecycle.forgetting.selection import Selection
from memory.models.embedder import Embedder
from memory.text import off_loop, terms
from memory.text.words import Words

_MOST_NEAR_WORDS = 6
_LEAST_LIKENESS = 0.8  # of two spellings
_MOST_EXCHANGES = 20
_MOST_SIMILAR = 5


async def near_words(db: Db, person_id: int, words: Words) -> list[str]:
    """The person's words that hold this one, share its root or look like it, the most alike first."""
    if len(words.words) != 1 or terms.is_unspaced(word := words.words[0]):
        return []
    used = await db.fetch(
        """
        SELECT term FROM term_counts WHERE person_id = $1 AND strpos(term, ':') = 0 AND (
            term = ANY($3) OR strpos(term, $2) > 0 AND (length($2) > 3 OR term ^@ $2)
            OR left(term, 1) = left($2, 1) AND abs(length(term) - length($2)) <= 1
        )
        """,
        person_id,
        word,
        terms.forms(word),
    )

    def likeness(other: str) -> float:
        return difflib.SequenceMatcher(None, word, other).ratio()

    roots = {row[0] for row in used if word in row[0] or row[0] in terms.forms(word)}
    roots |= set(difflib.get_close_matches(word, [row[0] for row in used], cutoff=_LEAST_LIKENESS))
    found: set[str] = set()
    for root in sorted(roots, key=likeness, reverse=True)[: 2 * _MOST_NEAR_WORDS]:
        query = "SELECT text FROM messages WHERE owned_terms(person_id, terms) @@ $1::text::tsquery LIMIT 20"
        texts = [row[0] for row in await db.fetch(query, terms.owned(person_id, terms.any_of([root])))]
        found |= await off_loop(partial(_with_root, root, texts), texts)
    return sorted((each for each in sorted(found) if not words.are_in(each)), key=likeness, reverse=True)[
        :_MOST_NEAR_WORDS
    ]


def _with_root(root: str, texts: Collection[str]) -> set[str]:
    return {word for text in texts for word in terms.words(text) if root in terms.forms(word)}


async def words_apart(
    db: Db, tables: Registry, person_id: int, plan: Plan, phrases: Collection[str]
) -> list[str]:
    """The words of a phrase that are in something which stays. The rest may only be a way of asking."""
    asked = {word for each in plan.words if len(each.words) > 1 for word in each.words}
    # As they were typed, since a capital tells a name.
    typed = dict.fromkeys(each[0] for phrase in phrases for each in terms.tokens(phrase))
    telling = {
        each: Words.of(each) for each in typed if terms.fold(each) in asked and terms.content_words(each)
    }
    if not telling:
        return []
    having, _ = await rows.matching(
        db, tables, person_id, having_any(list(telling.values())), having_any([]), Selection.of()
    )
    texts = [each.text for each in set(having) - set(plan.rows)]
    texts += [each.text for each in plan.cuts.values()]
    found = []
    for word, words in telling.items():
        staying = Filter(phrases=[word], without=list(plan.messages))
        in_messages = (await filtering.matching(db, person_id, staying, limit=0)).total
        if in_messages or await off_loop(partial(words.are_in, *texts), texts):
            found.append(word)
    return found


async def other_names(db: Db, person_id: int, plan: Plan) -> list[str]:
    """The nicknames and earlier names of whoever is being forgotten."""
    asked, found = [*plan.words, *plan.values], []
    for entity in await entities.everyone(db, person_id):
        earlier = [each.subject for each in plan.known.statements if each.subject_key == entity.key]
        names = dict.fromkeys([entity.name, *entity.nicknames, *earlier])
        if any(words.are_in(name) for words in asked for name in names):
            found += [name for name in names if not any(words.are_in(name) for words in plan.words)]
    return found


def other_facts(plan: Plan, chosen: Collection[int]) -> list[Claim]:
    """Those that have the value of a chosen fact, are its earlier values, or were said in the same breath."""
    beside = {each.claim_id for each in plan.known.statements if each.message_id in plan.cuts}
    topics = {
        (each.subject_key, each.attribute)
        for each in plan.facts
        if each.id in chosen and attributes.is_single_valued(each.attribute)
    }
    gone = {each.id for each in plan.facts}
    return [
        each
        for each in plan.known.claims.values()
        if each.id not in gone
        and (
            each.id in beside
            or (each.subject_key, each.attribute) in topics
            or any(words.are_in(each.wording) for words in plan.values)
        )
    ]


async def exchanges(db: Db, person_id: int, plan: Plan, kept: Collection[int]) -> list[list[Message]]:
    """The rest of each of the latest exchanges that lose a message, or a part of one."""
    seen = {*plan.erased_ids, *kept}
    found: list[list[Message]] = []
    latest = sorted(plan.messages.values(), key=lambda each: (each.at, each.id))[-_MOST_EXCHANGES:]
    stretch: list[Message] = []
    for message in latest:
        around = await finding.exchange_around(db, person_id, message)
        if message not in stretch:
            found.append([])
        found[-1] += [each for each in around if each.id not in seen]
        seen.update(each.id for each in around)
        stretch = around
    return [each for each in reversed(found) if {one.id for one in each} - plan.cuts.keys()]


async def similar(
    pool: Pool, embedder: Embedder, person_id: int, plan: Plan, skip: Collection[int]
) -> list[Message]:
    """The user's messages that are nearest in meaning to the words, or else to the messages that go."""
    own = [each for each in plan.messages.values() if each.role == "user"]
    phrases = [" ".join(each.words) for each in (*plan.words, *plan.values)]
    texts = [
        *phrases[:3],
        *(" ".join(plan.cuts[each.id].pieces) if each.id in plan.cuts else each.text for each in own[-2:]),
    ]
    ranked = [
        await recall.alike(pool, embedder, person_id, text, limit=2 * _MOST_SIMILAR, skip=skip)
        for text in texts
    ]
    ids = list(dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*ranked)))))
    found = [each for each in await archive.fetch(pool, person_id, ids) if each.role != "assistant"]
    return sorted(found, key=lambda each: ids.index(each.id))[:_MOST_SIMILAR]
