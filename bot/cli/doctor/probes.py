"""Real requests to the embedder, the voice models and the platforms."""

from bot import models
from bot.cli.doctor.findings import Caveat
from bot.platforms.base import Platform
from bot.settings import Settings
from memory import KenangError
from memory.models.speech import Speaker
from memory.models.transcribers import RemoteTranscriber, TranscriptionFailed, silence

_BATCH = [f"Note {number} is about the garden." for number in range(99)] + ["It has grown a lot. " * 200]


async def embedder(settings: Settings) -> str:
    """Embed as much at once as an import does, with a long text among it."""
    async with models.open_embedder(settings) as opened:
        count, dimensions = (await opened.embed(_BATCH)).shape
    return f"{settings.embedding_model} embedded {count} texts, with {dimensions} dimensions."


async def transcription(settings: Settings) -> str:
    fix = "set KENANG_TRANSCRIPTION_BASE_URL, or install the voice extra."
    if not (transcriber := models.transcriber(settings)):
        return Caveat(f"Voice notes cannot be heard: {fix}")
    is_remote = isinstance(transcriber, RemoteTranscriber)
    name = await transcriber.model() if isinstance(transcriber, RemoteTranscriber) else "This machine"
    try:
        await transcriber.transcribe(silence(), "wav")
    except TranscriptionFailed:
        if is_remote and not (settings.transcription_base_url or settings.transcription_model):
            return Caveat(f"The chat server does not transcribe, so voice notes cannot be heard: {fix}")
        raise KenangError(
            f"{name} could not transcribe a recording: check the KENANG_TRANSCRIPTION_ settings."
        ) from None
    if isinstance(transcriber, RemoteTranscriber) and (shutdown := await transcriber.shutdown()):
        return Caveat(f"{name} took a recording, but is to be shut down on {shutdown}.")
    return f"{name} took a recording."


async def speech(speaker: Speaker) -> str:
    await speaker.speak("Hello.")
    return f"{speaker.endpoint.model} spoke as {speaker.voice}."


async def token(platform: Platform) -> str:
    try:
        return f"The token is that of {await platform.connect()}."
    finally:
        await platform.close()
