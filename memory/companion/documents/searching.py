"""Choosing the documents that a message is about, and as much of each as could be shown."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import PurePath

from asyncpg import Record

from memory.companion.documents import tables
from memory.companion.documents.store import COLUMNS, PAGE, DocumentPassage
from memory.database.connection import Db, Pool
from memory.models.embedder import Embedder
from memory.recall import vectors
from memory.recall.question import Question
from memory.text import terms
from memory.text.languages import cue

JUST_SENT = timedelta(minutes=30)  # for so long, "what is the total?" means that document
_SENT_TODAY = timedelta(hours=12)  # and "summarise this"
_LEAST_COSINE = 0.4
_LEAST_SHARE = 0.5  # of a question's keywords, in one passage
_MOST_TERMS = 24
_MOST_MATCHES = 12
_MOST_UNSURE = 2  # passages that share only one word with a question
_MOST_DOCUMENTS = 3
_BYTES_PER_TOKEN = 3
_AS_WRITTEN = (".md", ".markdown", ".pdf")


@dataclass(frozen=True, kw_only=True)
class Extract:
    """Some of a document's passages, the most wanted first. With none, it is only known to be there."""

    name: str
    passages: Sequence[DocumentPassage]
    page_sizes: Mapping[int, int]  # how many passages each page has
    blank_pages: Sequence[int]  # such as scans
    is_meant: bool  # the message is about it as a whole, and does not only share a subject with it

    @property
    def all_passages(self) -> int:
        return sum(self.page_sizes.values())

    @property
    def pages(self) -> int:
        return max(self.page_sizes)


async def search(
    pool: Pool,
    embedder: Embedder,
    person_id: int,
    project_id: int | None,
    question: Question,
    *,
    now: datetime,
    tokens: int,
    attached: Collection[int] = (),
) -> list[Extract]:
    """Of a project's documents and those in no project. `attached` are those that came with the message."""
    known = await in_scope(pool, person_id, project_id)
    meant = _meant(known, question, now, attached)
    matches = await _matches(pool, embedder, person_id, [each["id"] for each in known], question)
    chosen = list(dict.fromkeys([*meant, *(row["document_id"] for row in matches)]))[:_MOST_DOCUMENTS]
    by_id, pages = {each["id"]: each for each in known}, _pages_named(question.text)
    found = []
    for id_ in chosen:
        own = [row for row in matches if row["document_id"] == id_]
        is_short = by_id[id_]["bytes"] <= tokens * _BYTES_PER_TOKEN // 2
        is_sure = any(row["is_sure"] for row in own)
        is_read_on = id_ in meant or (is_short and is_sure and question.is_asking)
        matched = [row["id"] for row in (own if is_sure or id_ in meant else own[:_MOST_UNSURE])]
        passages = await _passages(pool, person_id, id_, pages, matched, tokens, is_read_on=is_read_on)
        found.append(extract(by_id[id_], passages, is_meant=id_ in meant))
    unshown = [each for each in known if each["id"] not in chosen and now - each["at"] < JUST_SENT]
    return found + [extract(each, ()) for each in unshown[-_MOST_DOCUMENTS:]]


def extract(document: Record, passages: Sequence[DocumentPassage], *, is_meant: bool = False) -> Extract:
    sizes = dict(zip(document["numbers"], document["sizes"], strict=True))
    return Extract(
        name=document["name"],
        passages=passages,
        page_sizes=sizes,
        blank_pages=document["blank"] or (),
        is_meant=is_meant,
    )


async def in_scope(db: Db, person_id: int, project_id: int | None) -> list[Record]:
    """The oldest first."""
    return await db.fetch(
        f"""
        SELECT id, name, at, size.* FROM documents, LATERAL (
            SELECT array_agg(page) AS numbers, array_agg(passages) AS sizes, max(page) AS pages,
                sum(bytes)::bigint AS bytes, array_agg(page) FILTER (WHERE is_blank) AS blank
            FROM (
                SELECT {PAGE} AS page, count(*) AS passages, sum(octet_length(text)) AS bytes,
                    bool_and(btrim(text, E' \\n') = '') AS is_blank
                FROM passages WHERE document_id = documents.id GROUP BY 1
            ) each
        ) size
        WHERE person_id = $1 AND (project_id = $2 OR project_id IS NULL) AND pages > 0 ORDER BY at
        """,
        person_id,
        project_id,
    )


def _meant(
    known: Sequence[Record], question: Question, now: datetime, attached: Collection[int]
) -> list[int]:
    text = question.text.lower()
    is_worked_on = bool(cue("works_on_text").search(text))
    is_of_the_talk = bool(cue("recalls").search(text))  # "summarise my week"
    # "I need my documents for the embassy" asks for nothing.
    is_request = (
        is_worked_on or question.is_asking or len(text.split()) <= 2 or bool(cue("requests").search(text))
    )
    is_referred_to = is_request and bool(cue("a_document").search(text) or _pages_named(text))
    is_looked_into = (
        is_worked_on or is_referred_to or (is_request and bool(cue("in_a_document").search(text)))
    )
    if question.period and not is_looked_into:  # "what did I do in March?" is not about march.csv
        text = text.replace(question.period.phrase, " ")
    named = [
        each["id"]
        for each in known
        if each["id"] in attached
        or _is_named(each["name"], text, by_one_word=is_looked_into or _is_own_question(question))
    ]
    if named or not is_looked_into or (is_of_the_talk and not is_referred_to):
        return named
    known = [each for each in known if _is_of_kind(each["name"], text)] or known
    just_sent = [each["id"] for each in known[::-1] if now - each["at"] < JUST_SENT]
    has_no_subject = len(question.keywords) <= 2 or bool(cue("refers_back").search(text))
    is_the_latest = is_worked_on and has_no_subject and bool(known) and now - known[-1]["at"] < _SENT_TODAY
    return just_sent or [each["id"] for each in known[-1:] if is_referred_to or is_the_latest]


def _is_own_question(question: Question) -> bool:
    """Rather than one about the bot, such as "how was your day?"."""
    return question.is_asking and question.role != "assistant"


def _is_of_kind(name: str, text: str) -> bool:
    suffix = PurePath(name).suffix[1:].lower()
    return bool(suffix) and any(word.removesuffix("nya") == suffix for word in terms.words(text))


def _is_named(name: str, text: str, *, by_one_word: bool) -> bool:
    """In full or by its words, though "off to work" is not about work.pdf."""
    stem, dot, _ = name.rpartition(".")
    if dot and re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", text):
        return True
    words = [each for each in terms.content_words(stem or name) if not each.isdigit()]
    return len(words) >= (1 if by_one_word else 2) and terms.share_present(stem or name, text) == 1


def _pages_named(text: str) -> list[int]:
    ranges = (
        sorted(int(each) for each in found.groups() if each) for found in cue("page").finditer(text.lower())
    )
    return [page for ends in ranges for page in range(ends[0], min(ends[-1], ends[0] + 50) + 1)]


async def _matches(
    pool: Pool, embedder: Embedder, person_id: int, document_ids: Sequence[int], question: Question
) -> list[Record]:
    """By rare words and by meaning, the best first."""
    query_vector = vectors.comparable(
        await vectors.embed_question(embedder, question.text, question.context),
        await vectors.model_query(embedder).run(pool),
    )
    return await pool.fetch(
        f"""
        WITH scope AS MATERIALIZED (
            SELECT id, document_id, terms,
                CASE WHEN model_id = $4 AND vector_dims(embedding) = vector_dims($3::halfvec)
                    THEN -(embedding <#> $3) ELSE 0 END AS cosine
            FROM passages WHERE person_id = $1 AND document_id = ANY($2)
        ), hits AS (
            SELECT id,
                ln(1 + (SELECT count(*) FROM scope)::float / count(*) OVER (PARTITION BY term)) AS rarity
            FROM unnest($5::text[]::tsquery[]) term JOIN scope ON terms @@ term
        ), matched AS (
            SELECT id, count(*) AS words, sum(rarity) / max(sum(rarity)) OVER () AS keywords
            FROM hits GROUP BY id
        )
        SELECT id, document_id, is_sure FROM scope LEFT JOIN matched USING (id),
            coalesce(cosine >= {_LEAST_COSINE} OR words > 1, false) is_sure
        WHERE cosine >= {_LEAST_COSINE} OR words >= {_LEAST_SHARE} * cardinality($5) AND (is_sure OR $6)
        ORDER BY coalesce(keywords, 0) / 2 + cosine DESC, id LIMIT {_MOST_MATCHES}
        """,
        person_id,
        document_ids,
        query_vector.vector if query_vector else None,
        query_vector.model_id if query_vector else None,
        [terms.any_of([*each.forms, *each.bridged]) for each in question.keywords[:_MOST_TERMS]],
        _is_own_question(question) or len(question.text.split()) == 1,
    )


async def _passages(
    db: Db,
    person_id: int,
    document_id: int,
    pages: Sequence[int],
    matched: Sequence[int],
    tokens: int,
    *,
    is_read_on: bool,
) -> list[DocumentPassage]:
    """The pages that were named, the passages that matched and, if it `is_read_on`, the rest."""
    rows = await db.fetch(
        f"""
        SELECT id, name, number, page, text FROM (
            SELECT {COLUMNS}, sum(octet_length(text)) OVER wanted AS bytes
            FROM passages JOIN documents ON documents.id = document_id
            WHERE (passages.person_id, document_id) = ($1, $2)
                AND ($5 OR {PAGE} = ANY($3) OR passages.id = ANY($4))
            WINDOW wanted AS (ORDER BY array_position($3, {PAGE}), array_position($4, passages.id), number)
        ) ranked
        WHERE bytes - octet_length(text) <= $6 ORDER BY bytes
        """,
        person_id,
        document_id,
        pages,
        matched,
        is_read_on,
        tokens * _BYTES_PER_TOKEN,
    )
    return await _with_headers(db, person_id, document_id, [DocumentPassage(**row) for row in rows])


async def _with_headers(
    db: Db, person_id: int, document_id: int, passages: list[DocumentPassage]
) -> list[DocumentPassage]:
    """Put a table's header before each run of passages that begins in the middle of it."""
    numbers = {each.number for each in passages}
    starts = {each.number for each in passages if each.number - 1 not in numbers and "|" in each.text} - {0}
    if not starts or passages[0].name.lower().endswith(_AS_WRITTEN):
        return passages
    texts = await db.fetchval(
        """
        SELECT array_agg(text ORDER BY number) FROM passages
        WHERE (person_id, document_id) = ($1, $2) AND number < $3
        """,
        person_id,
        document_id,
        max(starts),
    )
    leads = {number: tables.lead_in("".join((texts or [])[:number])) for number in starts}
    return [replace(each, text=leads.get(each.number, "") + each.text) for each in passages]


async def read(db: Db, person_id: int, document: Record, first_page: int, tokens: int) -> Extract:
    """From a page on."""
    pages = range(first_page, first_page + 50)
    return extract(
        document, await _passages(db, person_id, document["id"], pages, (), tokens, is_read_on=False)
    )
