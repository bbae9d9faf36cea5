"""Discord's gateway: the socket over which events reach a bot."""

import json
from contextlib import suppress

from aiohttp import web

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, RECONNECT = 0, 1, 2, 6, 7
INVALID_SESSION, HELLO, HEARTBEAT_ACK = 9, 10, 11
PRIVILEGED_INTENTS = 1 << 1 | 1 << 8 | 1 << 15
DIRECT_MESSAGES = 1 << 12


class FakeGateway:
    """Holds one session. As on Discord, what is missed is replayed on a resume and lost otherwise."""

    def __init__(self, service, bot):
        self.identify_count = 0
        self.intents = 0
        self._service = service
        self._bot = bot
        self._socket = None
        self._events = []

    @property
    def url(self):
        return self._service.url.replace("http", "ws") + "/gateway"

    @property
    def live(self):
        return self._socket is not None and not self._socket.closed

    async def dispatch(self, kind, data):
        self._events.append({"op": DISPATCH, "t": kind, "s": len(self._events) + 1, "d": data})
        if self.live:
            with suppress(ConnectionError):
                await self._socket.send_json(self._events[-1])

    async def ask_to_reconnect(self):
        socket, self._socket = self._socket, None
        await socket.send_json({"op": RECONNECT, "d": None})

    async def hang_up(self, code):
        await self._socket.close(code=code)

    async def serve(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41250}})
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT:
                    await self._answer(socket, **json.loads(frame.data))
        except ConnectionError:
            pass  # the bot was killed mid-sentence
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _answer(self, socket, op, d):
        if op == HEARTBEAT:
            await socket.send_json({"op": HEARTBEAT_ACK})
        elif op in (IDENTIFY, RESUME) and d["token"] != self._service.token:
            await socket.close(code=4004)
        elif op == IDENTIFY:
            await self._identify(socket, d["intents"])
        elif op == RESUME:
            await self._resume(socket, d["session_id"], d["seq"])

    async def _identify(self, socket, intents):
        if intents & PRIVILEGED_INTENTS:
            await socket.close(code=4014)
            return
        self.identify_count += 1
        self.intents, self._socket, self._events = intents, socket, []
        session = {"session_id": str(self.identify_count), "resume_gateway_url": self.url}
        await self.dispatch("READY", {"v": 10, "user": self._bot, "guilds": [], **session})

    async def _resume(self, socket, session_id, seen):
        if session_id != str(self.identify_count):
            await socket.send_json({"op": INVALID_SESSION, "d": False})
            return
        while seen < len(self._events):
            await socket.send_json(self._events[seen])
            seen += 1
        self._socket = socket
        await self.dispatch("RESUMED", {})
