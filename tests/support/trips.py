"""A proxy in front of Postgres that counts round trips, whatever program makes them."""

import asyncio
import struct
from contextlib import asynccontextmanager, suppress
from urllib.parse import parse_qs, urlsplit

# A client waits for the server after a simple query, a Sync or a Flush.
_WAITS = (b"Q", b"S", b"H")


class TripCounter:
    def __init__(self, server):
        self.trips = 0
        self.url = None
        self._server = server
        self._relays = set()

    async def relay(self, client_reader, client_writer):
        self._relays.add(asyncio.current_task())
        server_reader, server_writer = await self._connect()
        answers = asyncio.create_task(_copy(server_reader, client_writer))
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
                server_writer.write(await _message(client_reader))  # the first has no type
                while True:
                    kind = await client_reader.readexactly(1)
                    server_writer.write(kind + await _message(client_reader))
                    if kind in _WAITS:
                        self.trips += 1
        finally:
            answers.cancel()
            server_writer.close()
            client_writer.close()

    async def close(self):
        for relay in self._relays:
            relay.cancel()
        await asyncio.gather(*self._relays, return_exceptions=True)

    async def _connect(self):
        query = {name: value for name, [value] in parse_qs(self._server.query).items()}
        port = query.get("port") or self._server.port or 5432
        if "host" in query:
            return await asyncio.open_unix_connection(f"{query['host']}/.s.PGSQL.{port}")
        return await asyncio.open_connection(self._server.hostname, port)


async def _message(reader):
    head = await reader.readexactly(4)
    return head + await reader.readexactly(struct.unpack("!i", head)[0] - 4)


async def _copy(reader, writer):
    with suppress(ConnectionError):
        while data := await reader.read(2**16):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def counting_trips(url):
    """A counter whose `url` leads to the same database."""
    parts = urlsplit(url)
    counter = TripCounter(parts)
    async with await asyncio.start_server(counter.relay, "127.0.0.1") as proxy:
        login = parts.netloc.rpartition("@")[0]
        netloc = f"{login}@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
        counter.url = parts._replace(netloc=netloc, query="sslmode=disable").geturl()
        try:
            yield counter
        finally:
            await counter.close()
