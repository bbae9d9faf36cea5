"""Finding the messages that a selection means, and those around them."""

import itertools
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from functools import partial

from memory import archive
from memory.archive import Message, filtering
from memory.claims import entities
from memory.database.connection import Connection, Db
from memory.database.query import together
from memory.lifecycle.forgetting.selection import LONGEST_PHRASE
from memory.text import off_loop, terms
from memory.text.ids import parse_id
from memory.text.languages import cue
from memory.text.words import Words

_QUOTABLE = 100_000  # characters, which is more than either platform shows of a message
_SAME_EXCHANGE = timedelta(minutes=30)
_BEFORE, _AFTER = 2, 8  # messages of an exchange


async def words_of(db: Db, person_id: int, phrases: Collection[str]) -> list[Words]:
    """Each phrase's words, without such a start as "everything about my"."""
    known = await entities.everyone(db, person_id) if phrases else []
    names = [each for each in known if each.kind in ("person", "pet", "place")]
    found = []
    for phrase in (each[:LONGEST_PHRASE] for each in phrases):
        bare = cue("forget_about").sub("", cue("forget_about").sub("", phrase.lower()).strip()).strip()
        bare = phrase[-len(bare) :] if Words.of(bare).words else phrase
        found.append(Words.of(bare, is_name=any(each.is_called(bare) for each in names)))
    return [each for each in found if each.words]


async def with_words(db: Connection, person_id: int, words: Words) -> list[Message]:
    alternatives = []
    for word in words.words:
        if terms.is_unspaced(word):
            alternatives += [terms.any_of([each]) for each in terms.words(word)]
            continue
        spellings = {each for spelling in words.spellings(word) for each in terms.words(spelling)}
        found = terms.all_forms(spellings)
        used = await db.fetch(
            """
            SELECT term FROM term_counts WHERE person_id = $1 AND term = ANY($2)
            UNION SELECT term FROM term_counts WHERE person_id = $1 AND term BETWEEN $3 AND $3 || chr(1114111)
            """,
            person_id,
            found,
            word,
        )
        alternatives.append(terms.any_of({*terms.forms(word), *(row[0] for row in used)}))
    candidates = db.cursor(
        f"""
        SELECT {archive.messages.COLUMNS} FROM messages
        WHERE owned_terms(person_id, terms) @@ $2::text::tsquery AND person_id = $1
        """,
        person_id,
        terms.owned(person_id, *alternatives),
    )
    messages = (Message(**row) async for row in candidates)
    return [each async for each in messages if await off_loop(partial(words.are_in, each.text), [each.text])]


async def on_days(db: Db, person_id: int, days: Collection[str]) -> set[int]:
    """The messages of some days, each given by its start and end in microseconds, as in `day_key`."""
    found: set[int] = set()
    for ends in ([parse_id(each) or 0 for each in day.partition(",")[::2]] for day in days):
        query = "SELECT id FROM messages WHERE person_id = $1 AND at >= $2 AND at < $3"
        times = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=each) for each in ends)
        found.update(row[0] for row in await db.fetch(query, person_id, *times))
    return found


async def replies_to(db: Db, person_id: int, ids: Collection[int]) -> set[int]:
    """The bot's replies to these messages, which can repeat them in other words. One may answer several."""
    replies = await db.fetch(
        """
        SELECT DISTINCT reply.id FROM messages said, LATERAL (
            SELECT id FROM messages
            WHERE person_id = $1 AND thread_id = said.thread_id AND (at, id) > (said.at, said.id)
                AND role = 'assistant'
            ORDER BY at, id LIMIT 1
        ) reply
        WHERE said.person_id = $1 AND said.id = ANY($2) AND said.role = 'user' AND said.origin <> 'noted'
            AND NOT EXISTS (
                SELECT FROM traces
                WHERE reply_id = reply.id AND asked_ids <> '{}' AND said.id <> ALL(asked_ids)
            )
        """,
        person_id,
        ids,
    )
    return {row["id"] for row in replies}


async def exchange_around(db: Db, person_id: int, message: Message) -> list[Message]:
    """What led up to a message and followed from it."""
    around = await archive.around(db, person_id, message, _BEFORE, _AFTER)
    return [each for each in around if abs(each.at - message.at) <= _SAME_EXCHANGE]


async def quoted(db: Db, person_id: int, quote: str) -> Message | None:
    """The latest message that has these words in this order. A platform shows a reply without its markup."""
    words = await off_loop(
        lambda: terms.words(quote[:_QUOTABLE])[: -1 if quote.endswith("…") else None], [quote]
    )
    wanted = f" {' '.join(words[:30])} "
    candidates = (await filtering.matching(db, person_id, filtering.Filter(phrases=[wanted]), 200)).messages

    def best() -> Message | None:
        starts = ((each, terms.words(each.text[:_QUOTABLE])) for each in candidates)
        having = [(each, start == words) for each, start in starts if wanted in f" {' '.join(start)} "]
        return max(having, key=lambda pair: pair[1])[0] if having else None

    return await off_loop(best, (each.text for each in candidates))


async def last_said(db: Db, person_id: int, *, until: datetime, skip: Collection[int] = ()) -> list[int]:
    """The user's last message, with the rest of its burst."""
    query = partial(
        archive.latest_query, person_id, _BEFORE + _AFTER, until=until, skip=skip, with_closed=True
    )
    latest, with_aside = await together(db, query(), query(with_aside=True))
    # What was stopped is aside. So are a request to forget and its "no", but their reply is aside too.
    unanswered = list(itertools.takewhile(lambda each: each.role == "user", with_aside))
    if all(each in latest for each in with_aside[len(unanswered) :][:1]):
        latest = unanswered or latest
    from_theirs = list(itertools.dropwhile(lambda each: each.role != "user", latest))
    burst = itertools.takewhile(
        lambda each: each.role == "user" and from_theirs[0].at - each.at <= _SAME_EXCHANGE, from_theirs
    )
    return [each.id for each in burst]
