"""Sending a voice message, which discord.py has no call for."""

import base64
import io
import itertools
from typing import Any

import discord
from discord.http import handle_message_parameters
from discord.oggparse import OggError, OggStream

from bot.messages import Outgoing
from bot.platforms.base import Undeliverable

_SAMPLE_RATE = 48_000  # by which Opus always counts
_BARS = 64
_HEADERS = 2  # packets


class _Recording(discord.File):
    def __init__(self, sound: bytes) -> None:
        super().__init__(io.BytesIO(sound), "voice-message.ogg")
        try:
            packets = OggStream(io.BytesIO(sound)).iter_packets()
            sizes = [len(each) for each in itertools.islice(packets, _HEADERS, None)] or [0]
            samples = max(page.gran_pos for page in OggStream(io.BytesIO(sound))._iter_pages())
        except OggError:
            raise Undeliverable("the sound is damaged") from None
        # Opus spends more bytes on speech than on pauses, which is enough to draw.
        bars, most = sizes[:: -(-len(sizes) // _BARS)], max(sizes) or 1
        self._details = {
            "duration_secs": samples / _SAMPLE_RATE,
            "waveform": base64.b64encode(bytes(255 * each // most for each in bars)).decode(),
        }

    def to_dict(self, index: int) -> dict[str, Any]:
        return super().to_dict(index) | self._details


async def send(client: discord.Client, piece: Outgoing, sound: bytes) -> None:
    flags = discord.MessageFlags(voice=True)
    with handle_message_parameters(file=_Recording(sound), flags=flags, nonce=piece.key) as parameters:
        await client.http.send_message(piece.address, params=parameters)
