"""What the fake chat services share, so that one test can drive either."""

# ruff: noqa: ASYNC109  (these timeouts fail a test with a sentence, which asyncio.timeout cannot)

import asyncio
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

HANGS = b"a file whose download never ends"


def utf16_length(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


async def until(condition, what, timeout=20):
    """Wait for a condition to hold, and say what was missing if it never does."""
    for _ in range(int(timeout * 100)):
        await asyncio.sleep(0.01)  # first, so that a connection that just dropped is noticed
        if condition():
            return
    raise AssertionError(f"Waited {timeout} s for {what}")


@dataclass(frozen=True)
class Received:
    """A message from the bot."""

    text: str  # as its reader sees it, except that Discord's Markdown markers stay
    raw: dict  # as the bot sent it
    entities: list[dict] = field(default_factory=list)  # Telegram's formatting
    picture: bytes | None = None
    file: tuple[str, bytes] | None = None
    voice: bytes | None = None
    buttons: dict[str, str] = field(default_factory=dict)  # keys by label, until the bot takes them away


@dataclass(frozen=True)
class Failure:
    status: int
    retry_after: float
    code: int | None  # Discord's


class User(ABC):
    """Somebody with the chat app open."""

    def __init__(self, service, user_id, name, language):
        self.service = service
        self.id = user_id
        self.name = name
        self.language = language
        self.received = []
        self.typing_count = 0
        self.drafts = []
        self._read = 0

    @abstractmethod
    async def say(self, text, forwarded=False):
        """Send the bot a direct message."""

    @abstractmethod
    async def send_file(self, name, content, caption="", size=None, **options):
        """A .jpg goes as a photo and a .ogg as a voice note. With no content, it cannot be downloaded."""

    @abstractmethod
    async def tap(self, message, key):
        """Press a button, or what an app that is out of date still shows as one."""

    async def press(self, label, message=None):
        """Press a button under this message or the last, and return the answer's text."""
        message = message or self.received[-1]
        await self.tap(message, message.buttons[label])
        return (await self.next_message()).text

    async def upload(self, *file, **options):
        await self.send_file(*file, **options)
        return (await self.next_message()).text

    @abstractmethod
    async def say_in_group(self, text):
        """Write in a group that the bot is in."""

    async def next_message(self, timeout=20):
        await until(lambda: len(self.received) > self._read, f"a message to {self.name}", timeout)
        self._read += 1
        return self.received[self._read - 1]

    async def ask(self, text):
        await self.say(text)
        return (await self.next_message()).text


class FakeChat(ABC):
    """A chat service on a loopback port."""

    name: str
    user_type: type[User]

    def __init__(self):
        self.now = lambda: datetime.now(UTC)
        self.menu = []
        self.send_attempts = 0
        self.down = False  # if set, every request gets a 503
        self.files = []
        self.downloads = 0
        self._users = {}
        self._failures = deque()

    async def __aenter__(self):
        @web.middleware
        async def outage(request, handler):
            return web.Response(status=503) if self.down else await handler(request)

        app = web.Application(middlewares=[outage], client_max_size=2**26)
        app.add_routes(self._routes())
        # Cancelling a handler when its client goes is how a stopped bot is noticed.
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def user(self, id, name="Sari", language="en"):  # noqa: A002
        if id not in self._users:
            self._users[id] = self.user_type(self, id, name, language)
        return self._users[id]

    async def connected(self, timeout=60):
        """Wait until a bot is listening right now."""
        await until(self._is_connected, f"the bot to connect to {self.name}", timeout)

    def fail_sends(self, *statuses, retry_after=1, code=None):
        """Refuse the next sends, one for each HTTP status: 429, 403, 400 or a 5xx."""
        self._failures.extend(Failure(status, retry_after, code) for status in statuses)

    def store(self, content):
        self.files.append(content)
        return str(len(self.files) - 1)

    async def _download(self, request):
        self.downloads += 1
        content = self.files[int(request.match_info["file"])]
        if content is HANGS:
            await asyncio.Event().wait()
        return web.Response(status=404) if content is None else web.Response(body=content)

    def _scripted_failure(self):
        self.send_attempts += 1
        return self._failures.popleft() if self._failures else None

    @abstractmethod
    def _routes(self): ...

    @abstractmethod
    def _is_connected(self): ...
