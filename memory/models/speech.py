"""Text to speech, on an OpenAI-compatible endpoint."""

import asyncio
from dataclasses import dataclass

from memory.errors import KenangError
from memory.models.endpoint import Endpoint

LONGEST = 4096  # characters, as OpenAI takes
_SECONDS = 90


class SpeechFailed(KenangError):
    pass


@dataclass(frozen=True)
class Speaker:
    endpoint: Endpoint
    voice: str

    async def speak(self, text: str) -> bytes:
        """The text as Ogg Opus, which both platforms play as a voice note."""
        import openai

        try:
            async with asyncio.timeout(_SECONDS), self.endpoint.client(retries=0) as client:
                answer = await client.audio.speech.create(
                    model=self.endpoint.model,
                    voice=self.voice,
                    input=text,
                    response_format="opus",
                    extra_headers=self.endpoint.headers(),
                )
                sound = await answer.aread()
        except (openai.OpenAIError, TimeoutError) as error:  # not chained: servers echo keys in their errors
            why = getattr(error, "status_code", None) or type(error).__name__
            raise SpeechFailed(f"Speech failed ({why}): check the KENANG_SPEECH_ settings.") from None
        if not sound.startswith(b"OggS"):
            raise SpeechFailed("The speech server did not answer in Ogg Opus: check KENANG_SPEECH_BASE_URL.")
        return sound
