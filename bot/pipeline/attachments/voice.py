"""A voice note becomes its transcript."""

import logging
import re

from bot.commands.base import Request
from bot.messages import File
from bot.pipeline.attachments.base import ATTEMPTS, Outcome
from memory import people
from memory.models.chat import ModelFailed
from memory.models.transcribers import MOST_MINUTES, TranscriptionFailed
from memory.text import languages, one_line, storable
from memory.text.files import Unreadable

log = logging.getLogger(__name__)


async def read(request: Request, file: File) -> Outcome:
    say, transcriber = request.say, request.models.transcriber
    suffix = re.search(r"\.([a-z0-9]{1,5})$", file.name.lower())
    # Ogg files often come as .oga, which OpenAI does not take.
    extension = "ogg" if file.content.startswith(b"OggS") or not suffix else suffix[1]
    try:
        if transcriber is None:
            raise TranscriptionFailed("unavailable")
        transcript = one_line(storable(await transcriber.transcribe(file.content, extension)))
    except (TranscriptionFailed, Unreadable) as error:
        return Outcome(notice=say(f"voice.{error.cause}", minutes=MOST_MINUTES), extension=extension)
    except ModelFailed as error:
        if request.item.failures + 1 < ATTEMPTS:
            raise
        log.error("%s", error)
        return Outcome(notice=say("voice.failed"), extension=extension)
    if not transcript:
        return Outcome(notice=say("voice.silent"), extension=extension)
    db = await request.transaction()
    await people.note_language_query(request.person.id, languages.detect(transcript)).run(db)
    return Outcome(first_line=transcript, extension=extension)
