"""The Telegram adapter."""

import asyncio
import logging
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from functools import partial
from typing import Any

from telegram import BotCommand, LinkPreviewOptions
from telegram.constants import ChatAction
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, RetryAfter, TelegramError
from telegram.request import HTTPXRequest

from bot.messages import Incoming, Outgoing, chat_and_topic
from bot.platforms.base import Blocked, FilesNotServed, Host, MenuEntry, SendLater, Undeliverable, Unreachable
from bot.platforms.formatting import Styled, parse, split, utf16_length
from bot.platforms.retry import LONGEST_DELAY, accept_with_retry, backoff_delays
from bot.platforms.telegram import buttons
from bot.platforms.telegram.text import MAX_LENGTH, entities, sent_length
from bot.platforms.telegram.updates import PollingBot, direct_message
from bot.platforms.typing_indicator import PendingReply, TypingIndicator
from memory.errors import KenangError

log = logging.getLogger(__name__)

API_URL = "https://api.telegram.org"
TYPING_RENEWAL = 2.0  # typing shows for five seconds, and a chat takes about one call a second
_QUICK_SIGNALS = 30  # after which a long reply slows down, since hundreds earn a flood wait
_LINK = re.compile(r"(?<!\S)(?=\S+(?:://|\.[a-z]{2}))\S+", re.IGNORECASE)
_LONGEST_CAPTION = 1024
_TOKEN_FORMAT = re.compile(r"\d+:[\w-]+", re.ASCII)
_FORMATTING_ERROR = re.compile("entit|url", re.IGNORECASE)
_TOO_LARGE = re.compile(r"\(413\)|(entity|content) too large", re.IGNORECASE)
_NO_TOPIC = re.compile("thread not found|topic_(closed|deleted)", re.IGNORECASE)
FILES_NEED = (
    "A self-hosted Bot API server hands out no files itself. Run it with --local and let Kenang read its "
    "folder at the same path, or have a web server at KENANG_TELEGRAM_API_URL serve that folder as /file/."
)
_TOKEN_FIX = "set KENANG_TELEGRAM_TOKEN to the token that @BotFather gives you"


class Telegram:
    name = "telegram"
    keeps_messages: timedelta | None = timedelta(hours=24)
    largest_file = 50 * 10**6

    def __init__(self, token: str, api_url: str | None = None) -> None:
        self._token = token.strip()
        self._api_url = (api_url or API_URL).rstrip("/")
        self._connected_bot: PollingBot | None = None
        self._webhook_removed = False  # Telegram refuses to be polled while one is set
        # When each chat's flood wait ends, on the monotonic clock. One that a draft earned holds up no reply.
        self._no_sends_until: dict[str, float] = {}
        self._no_signals_until: dict[str, float] = {}
        self._typing = TypingIndicator(self._signal_typing, _pause_between_signals)
        self._has_drafts = True
        self._acknowledging: set[asyncio.Task[None]] = set()
        # The token is in every URL, and these libraries log URLs, messages and error pages.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        logging.getLogger("telegram").setLevel(logging.CRITICAL + 1)
        os.environ.setdefault("PTB_TIMEDELTA", "true")  # or every 429 comes with a deprecation warning

    @property
    def _bot(self) -> PollingBot:
        if self._connected_bot is None:
            raise SendLater
        return self._connected_bot

    async def connect(self) -> str:
        if not _TOKEN_FORMAT.fullmatch(self._token):
            raise KenangError(f"The Telegram token is not shaped like 123456:ABC-def, so {_TOKEN_FIX}.")
        await self.close()
        # A send that times out may have arrived all the same, so give it long enough to be sure.
        request = HTTPXRequest(connect_timeout=10, read_timeout=30, write_timeout=30, pool_timeout=10)
        self._connected_bot = PollingBot(
            self._token, f"{self._api_url}/bot", f"{self._api_url}/file/bot", request=request
        )
        try:
            await self._bot.initialize()
        except InvalidToken:  # also what a 404 from some other server looks like
            also = "" if self._api_url == API_URL else ", and check KENANG_TELEGRAM_API_URL"
            raise KenangError(f"Telegram rejected the bot token, so {_TOKEN_FIX}{also}.") from None
        except (TelegramError, LookupError, TypeError, AttributeError):  # the last three: other JSON
            raise Unreachable(
                "Telegram could not be reached, so check the network and KENANG_TELEGRAM_API_URL, if set."
            ) from None
        return self._bot.username

    def how_to_pair(self, code: str) -> str:
        return f"  Open https://t.me/{self._bot.username}?start={code} and press Start."

    async def close(self) -> None:
        await self._typing.close()
        for task in self._acknowledging:
            task.cancel()
        await asyncio.gather(*self._acknowledging, return_exceptions=True)
        if bot := self._connected_bot:
            self._connected_bot = None
            await bot.shutdown()

    async def receive(self, host: Host) -> None:
        await self._publish_menu(host.menu)
        offset, long_poll = None, False  # the first poll returns at once, to show that all is well
        while True:
            updates = await self._poll(offset, host, long_poll=long_poll)
            long_poll = True
            await host.report_alive()
            for update in updates:
                if message := self._parse(update):
                    await accept_with_retry(message, host)
                    if message.pressed:  # beside the loop, so that nobody's message waits for it
                        task = asyncio.create_task(buttons.acknowledge(self._bot, update["callback_query"]))
                        self._acknowledging.add(task)
                        task.add_done_callback(self._acknowledging.discard)
            # Polling with this offset makes Telegram forget the batch. It is used for no longer than
            # that, because ids start afresh, perhaps lower, after a quiet week.
            offset = updates[-1]["update_id"] + 1 if updates else None

    async def _publish_menu(self, menu: Sequence[MenuEntry]) -> None:
        for language in sorted({language for entry in menu for language in entry.descriptions}):
            commands = [
                BotCommand(entry.name, entry.descriptions.get(language, entry.descriptions["en"]))
                for entry in menu
            ]
            try:
                await self._bot.set_my_commands(
                    commands, language_code=None if language == "en" else language
                )
            except TelegramError as error:  # typed commands work without it
                log.warning("Could not publish the Telegram menu in %s (%s)", language, type(error).__name__)

    async def _poll(self, offset: int | None, host: Host, *, long_poll: bool) -> list[dict[str, Any]]:
        pauses = backoff_delays()
        while True:
            pause = next(pauses)
            try:
                if not self._webhook_removed:
                    self._webhook_removed = await self._bot.delete_webhook()
                return await self._bot.raw_updates(offset, long_poll=long_poll)
            except InvalidToken:
                raise KenangError(f"Telegram no longer accepts the bot token, so {_TOKEN_FIX}.") from None
            except Conflict:
                self._webhook_removed = False
                await host.report_problem(
                    "Another program is taking this Telegram bot's messages (409 Conflict). "
                    "Stop it, or give each its own KENANG_TELEGRAM_TOKEN."
                )
            except RetryAfter as error:
                pause = _seconds(error)
            except TelegramError as error:
                log.warning("Could not poll Telegram (%s); retrying in %g s", type(error).__name__, pause)
                if pause == LONGEST_DELAY:
                    await host.report_problem("It cannot be reached: check the server's network.")
            await asyncio.sleep(pause)

    def _parse(self, update: dict[str, Any]) -> Incoming | None:
        try:
            return direct_message(update, self._bot)
        except Exception as error:
            log.warning(
                "Skipped unreadable Telegram update %s (%s)", update["update_id"], type(error).__name__
            )
            return None

    async def download(self, reference: str) -> bytes:
        try:
            file = await self._bot.get_file(reference)
            return bytes(await file.download_as_bytearray())
        except RetryAfter as error:
            raise SendLater(_seconds(error)) from None
        except (TelegramError, OSError, RuntimeError) as error:  # its message can hold the token
            if self._api_url != API_URL and isinstance(error, InvalidToken | PermissionError):  # a 404
                raise FilesNotServed(FILES_NEED) from None
            raise Unreachable(
                f"A file could not be fetched from Telegram ({type(error).__name__})."
            ) from None

    def split(self, text: str, *, markdown: bool) -> list[Styled]:
        return split(parse(text, markdown=markdown), MAX_LENGTH, sent_length)

    async def send(self, piece: Outgoing) -> None:
        chat, topic = chat_and_topic(piece.address)
        with _chat_call(chat, self._no_sends_until):
            try:
                await self._send(piece, chat, int(topic) if topic else None)
            except BadRequest as error:
                if not topic or not _NO_TOPIC.search(error.message):
                    raise
                await self._send(piece, chat, None)  # the topic has been deleted meanwhile

    async def _send(self, piece: Outgoing, chat: str, topic: int | None) -> None:
        styled, keyboard = Styled(piece.text, piece.spans), buttons.keyboard(piece)
        if piece.voice:
            await self._bot.send_voice(chat, piece.voice, filename="voice.ogg", message_thread_id=topic)
            return
        if file := piece.file:
            await self._bot.send_document(
                chat, file.content, piece.text, filename=file.name, message_thread_id=topic, write_timeout=300
            )
            return
        if piece.picture:
            caption = styled if utf16_length(styled.text) <= _LONGEST_CAPTION else Styled("")
            try:
                await self._bot.send_photo(
                    chat,
                    piece.picture,
                    caption.text,
                    caption_entities=entities(caption),
                    reply_markup=keyboard if caption is styled else None,
                    message_thread_id=topic,
                )
                if caption is styled:
                    return
            except TelegramError as error:  # the words matter more
                if not isinstance(error, BadRequest) and not _TOO_LARGE.search(error.message):
                    raise
        no_preview = LinkPreviewOptions(is_disabled=True)
        send = partial(
            self._bot.send_message,
            chat,
            link_preview_options=no_preview,
            reply_markup=keyboard,
            message_thread_id=topic,
        )
        try:
            await send(styled.text, entities=entities(styled))
        except BadRequest as error:
            if not styled.spans or not _FORMATTING_ERROR.search(error.message):
                raise
            await send(styled.with_addresses().text)

    @asynccontextmanager
    async def typing(self, address: str) -> AsyncIterator[Callable[[str], None]]:
        async with self._typing.showing(address) as reply:
            yield reply.show

    async def _signal_typing(self, reply: PendingReply) -> None:
        chat, topic = chat_and_topic(reply.address)
        thread = int(topic) if topic else None
        with _chat_call(chat, self._no_signals_until, self._no_sends_until):
            if reply.text and self._has_drafts:
                # A draft has no switch for link previews, so it has no links.
                draft = _LINK.sub("…", parse(reply.text[-MAX_LENGTH:]).text[-MAX_LENGTH // 2 :])
                try:
                    with suppress(BadRequest):
                        await self._bot.send_message_draft(
                            int(chat), reply.id, draft, message_thread_id=thread
                        )
                        return
                except InvalidToken:  # a 404, from an older Bot API server
                    self._has_drafts = False
            await self._bot.send_chat_action(chat, ChatAction.TYPING, message_thread_id=thread)


@contextmanager
def _chat_call(chat: str, own_waits: dict[str, float], *other_waits: dict[str, float]) -> Iterator[None]:
    """Wrap an API call about one chat, turning its errors into ours.

    No call is made during one of these flood waits, since that would lengthen it.
    """
    if (wait := max(each.get(chat, 0) for each in (own_waits, *other_waits)) - time.monotonic()) > 0:
        raise SendLater(wait)
    own_waits.pop(chat, None)
    try:
        yield
    except RetryAfter as error:
        wait = _seconds(error)
        own_waits[chat] = time.monotonic() + wait
        raise SendLater(wait) from None
    except TelegramError as error:
        raise _outcome(error) from None


def _outcome(error: TelegramError) -> Exception:
    if _TOO_LARGE.search(error.message):
        return Undeliverable("the message is too large for Telegram, or for a proxy before it (413)")
    if isinstance(error, Forbidden | BadRequest) and error.__cause__:  # its answer was a page, not JSON
        return SendLater(reason="something before Telegram refused it", is_refusal=True)
    if isinstance(error, Forbidden):
        return Blocked("the user has blocked the bot or left Telegram (403)")
    if isinstance(error, BadRequest):
        return Undeliverable("Telegram refused the message or does not know the chat (400)")
    return SendLater(reason=type(error).__name__)  # it may have arrived, but twice is better than never


def _pause_between_signals(reply: PendingReply) -> float:
    if reply.signals < _QUICK_SIGNALS:
        return TYPING_RENEWAL
    return TYPING_RENEWAL * (5 if reply.text else 2)


def _seconds(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait
