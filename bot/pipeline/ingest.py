"""Stage one: admit, deduplicate and store, in one transaction."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from bot import commands, locales
from bot.commands.base import parse_command
from bot.locales import Translator
from bot.messages import Incoming
from bot.pipeline import admission, revisions
from bot.settings.values import AllowList
from bot.store import buttons, codes, confirmations, inbox, outbox
from bot.store.outbox import Recipient
from bot.store.rate_limits import RateLimit
from memory import archive, people
from memory.archive import NewMessage, media, private
from memory.clock import Clock
from memory.database.connection import Connection, Pool, transaction
from memory.database.query import known, together
from memory.text import languages, one_line, storable

RATE = RateLimit(name="messages", allowance=120, window=timedelta(minutes=1))

_CLOCK_SKEW = timedelta(minutes=1)
_LONGEST_QUOTE = 500  # characters


async def ingest(pool: Pool, incoming: Incoming, allow: AllowList, clock: Clock) -> None:
    """Take a message from a platform. Once this returns, it cannot be lost."""
    async with transaction(pool) as db:
        if incoming.revises:
            await revisions.apply(db, incoming, clock())
        elif account := await admission.admit(db, incoming, allow):
            for part in _parts(incoming):
                await store(db, part, account.person_id, account.id, clock())
        else:
            await admission.handle_stranger(db, incoming, clock())


def _parts(incoming: Incoming) -> Iterator[Incoming]:
    """Split a message into one for each file, as in an album."""
    yield replace(incoming, attachments=incoming.attachments[:1])
    for number, attachment in enumerate(incoming.attachments[1:], start=2):
        yield replace(incoming, id=revisions.part_id(incoming.id, number), text="", attachments=(attachment,))


async def store(
    db: Connection, incoming: Incoming, person_id: int, account_id: int | None, now: datetime
) -> None:
    """Queue an admitted message for its turn."""
    chat = Recipient.answering(incoming, person_id)
    is_new, person, unfinished = await together(
        db,
        inbox.is_new_query(incoming),
        people.get_query(person_id),
        confirmations.unfinished_query(chat, now),
    )
    if not is_new:
        return
    assert person  # the caller has found them in this transaction
    if incoming.pressed:
        if (press := await buttons.press(db, person_id, incoming.pressed, now)).is_double:
            return
        incoming = replace(incoming, text=press.command or "")
    if unfinished:
        incoming = await _as_answer(db, chat, incoming, unfinished, now)
    link = codes.as_command(incoming.text)
    text = link or storable(incoming.text)
    kind = next((each.kind for each in incoming.attachments if each.size <= media.LARGEST), "")
    is_command = bool(
        link or (not incoming.forwarded and kind not in media.PLACEHOLDERS and parse_command(text))
    )
    written_in = None if is_command or incoming.forwarded else languages.detect(text)
    language = written_in or person.language or locales.supported(incoming.language)
    _, used, talk_id, present = await together(
        db,
        people.note_language_query(person_id, language) if language != person.language else known(None),
        # By the time of sending, so that what piled up during downtime is not taken for a flood.
        RATE.use_query(incoming.platform, incoming.sender, incoming.at) if account_id else known(0),
        private.open_talk_query(person_id, at=incoming.at),
        archive.present_query(person_id, now),
    )

    say = Translator(person.language if person.is_language_fixed else language)
    refuse = partial(outbox.add, db, chat, is_error=True)
    if used > RATE.allowance:
        if used == RATE.allowance + 1:
            await refuse(say("notice.too_fast", limit=RATE.allowance))
        return
    if incoming.pressed and not text:
        await outbox.add(db, chat, say("button.lapsed"))
        return
    if len(text) > archive.TEXT_LIMIT:
        await refuse(say("notice.too_long", limit=archive.TEXT_LIMIT))
        return

    if kind in media.PLACEHOLDERS and not link:
        text = media.with_caption(media.PLACEHOLDERS[kind], text)
    elif kind == "video" and text.strip() and not is_command:
        text = media.with_caption("[Video]", text)
    message = NewMessage(
        at=present if now - incoming.at <= _CLOCK_SKEW else await _when_sent(db, incoming, person_id),
        role="user",
        text=text,
        origin="forwarded" if incoming.forwarded else media.ORIGINS.get(kind, "typed"),
        platform=incoming.platform,
        speaker=storable(incoming.sender_name),
        quoted=_quoted(incoming),
        account_id=account_id,
    )
    queue = partial(inbox.add, db, incoming, person_id, account_id, is_private=bool(talk_id))
    if is_command:
        await queue(command=await commands.on_arrival(db, person_id, text, incoming, now))
    elif not text.strip():
        if incoming.attachments:
            await queue()
    elif talk_id:
        await queue(private_id=await private.add(db, person_id, talk_id, message))
    else:
        await queue(message_id=await archive.add(db, person_id, message))


async def _as_answer(
    db: Connection, chat: Recipient, incoming: Incoming, unfinished: str, now: datetime
) -> Incoming:
    """The command that a message completes, if it does. Only the very next one can."""
    if not (incoming.forwarded or incoming.attachments):
        incoming = replace(incoming, text=commands.completed(unfinished, incoming.text))
    if (parse_command(incoming.text) or [""])[0] != "cancel":  # which closes the question itself
        await confirmations.take(db, chat, now)
    return incoming


def _quoted(incoming: Incoming) -> str | None:
    is_fit = incoming.quoted and not codes.as_command(incoming.quoted)
    return one_line(storable(incoming.quoted or ""), _LONGEST_QUOTE) if is_fit else None


async def _when_sent(db: Connection, incoming: Incoming, person_id: int) -> datetime:
    """Date a message that has come late. Others go by our clock, to be in order with the replies."""
    before: datetime | None = await db.fetchval(  # which may have been dated by our clock
        """
        SELECT max(at) FROM messages
        WHERE person_id = $1 AND at > $2 AND platform = $3 AND role = 'user'
            AND origin NOT IN ('imported', 'noted')
        """,
        person_id,
        incoming.at,
        incoming.platform,
    )
    return before or incoming.at
