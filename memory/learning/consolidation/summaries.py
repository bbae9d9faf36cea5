"""A title and a summary for each finished thread."""

import logging

from pydantic import ValidationError

from memory import prompts
from memory.archive.threads import SILENCE
from memory.claims import corrections
from memory.database.leases import Lease
from memory.models import answers
from memory.models.answers import InvalidAnswer, Phrase, Shape
from memory.models.chat import ChatTurn, ModelFailed
from memory.text import clip, one_line, sensitive, terms
from memory.usage import BackgroundModel, TokenLimitReached

log = logging.getLogger(__name__)

_CHAT_ORIGINS = "('typed', 'transcribed', 'photo')"
_FEWEST_MESSAGES = 4
_MOST_THREADS = 20  # in a night
_MOST_MESSAGES = 60
_TRANSCRIPT_TOKENS = 1500
_ATTEMPTS = 3
_LEAST_OVERLAP = 0.4  # the share of a summary's words that must be in the thread
_LONGEST_TITLE = 80


class _Summary(Shape):
    title: Phrase
    summary: Phrase


async def catch_up(lease: Lease, background: BackgroundModel) -> int:
    """Summarise finished threads, newest first and each in its own transaction, and return how many.

    Imported threads are left out, since there can be thousands.
    """
    finished = await lease.pool.fetch(
        f"""
        SELECT id, ended_at FROM threads thread
        WHERE person_id = $1 AND ended_at < $2 AND summarised_until IS DISTINCT FROM ended_at
            AND import_key IS NULL AND summary_failures < $3
            AND (SELECT count(*) FROM messages WHERE thread_id = thread.id AND origin IN {_CHAT_ORIGINS})
                >= $4
        ORDER BY ended_at DESC LIMIT $5
        """,
        lease.person_id,
        background.clock() - SILENCE,
        _ATTEMPTS,
        _FEWEST_MESSAGES,
        _MOST_THREADS,
    )
    done = 0
    for thread_id, ended_at in finished:
        try:
            summary = await _summarise(lease, background, thread_id)
        except InvalidAnswer:
            await lease.pool.execute(
                "UPDATE threads SET summary_failures = summary_failures + 1 WHERE (person_id, id) = ($1, $2)",
                lease.person_id,
                thread_id,
            )
            continue
        except (ModelFailed, TokenLimitReached) as error:
            log.warning("Summaries wait for another night. %s", str(error) or "The day's tokens are spent.")
            break
        async with lease.transaction() as db:
            await db.execute(
                """
                UPDATE threads SET title = $2, summary = $3, terms = $4::text::tsvector, summarised_until = $5
                WHERE id = $1 AND person_id = $6
                """,
                thread_id,
                one_line(summary.title, _LONGEST_TITLE),
                summary.summary,
                terms.index(f"{summary.title} {summary.summary}").tsvector,
                ended_at,
                lease.person_id,
            )
        done += 1
    return done


async def _summarise(lease: Lease, background: BackgroundModel, thread_id: int) -> _Summary:
    rows = await lease.pool.fetch(
        f"""
        SELECT id, at, role, text FROM (
            SELECT id, at, role, left(text, 4000) AS text FROM messages
            WHERE person_id = $1 AND thread_id = $2 AND origin IN {_CHAT_ORIGINS}
            ORDER BY role DESC, words DESC LIMIT $3
        ) longest ORDER BY at, id
        """,
        lease.person_id,
        thread_id,
        _MOST_MESSAGES,
    )
    room = _TRANSCRIPT_TOKENS // max(len(rows), 1)
    corrected = await corrections.latest_query(lease.person_id).run(lease.pool)
    transcript = "\n".join(
        f"{role.upper()}: "
        + prompts.quoted(clip(text, room) + corrections.notes(corrections.found_in(corrected, text, at, id_)))
        for id_, at, role, text in rows
        if not sensitive.is_secret(text)
    )
    if not transcript:
        raise InvalidAnswer
    turns = [ChatTurn(role="system", text=prompts.text("summary")), ChatTurn(role="user", text=transcript)]
    answer = await background.extract(lease.person_id, "summaries", turns, _Summary.model_json_schema())
    try:
        summary = _Summary.model_validate(answers.json_object(answer, _Summary))
    except ValidationError:
        raise InvalidAnswer from None
    if not summary.title or terms.share_present(summary.summary, transcript) < _LEAST_OVERLAP:
        raise InvalidAnswer
    return summary
