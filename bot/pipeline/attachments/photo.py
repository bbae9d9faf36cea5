"""A photo becomes a description, by which it can be found later."""

from bot.commands.base import Request
from bot.messages import File
from bot.models import Models
from bot.pipeline import answering
from bot.pipeline.attachments.base import ATTEMPTS, Outcome, message_of
from memory import ChatTurn, Completion, prompts, usage
from memory.archive import media
from memory.models.chat import ModelFailed, ModelRefused, ModelServerError
from memory.text import clip
from memory.text.files import Unreadable

_NO_IMAGE = "NO IMAGE"  # what the prompt has a model say if its server dropped the picture in silence
_CAPTION_TOKENS = 200


async def read(request: Request, file: File) -> Outcome:
    say = request.say
    try:
        extension, picture = await media.thumbnail(file.content)
    except Unreadable as error:
        return Outcome(notice=say(f"photo.{error.cause}"))
    unseen = Outcome(notice=say("photo.blind"), extension=extension)
    able = request.models if request.models.chat_abilities.has_vision else request.models.answering
    if not able.chat_abilities.has_vision:
        return unseen
    message = await message_of(request.pool, request.item)
    caption = prompts.inert(clip(media.caption(message.text) if message else "", _CAPTION_TOKENS))
    turns = [
        ChatTurn(role="system", text=prompts.text("photo").format(language=say("language"))),
        ChatTurn(role="user", text=caption or "(No caption.)", images=(picture,)),
    ]

    async def look(models: Models) -> Completion | None:
        return await models.chat.reply(turns) if models.chat_abilities.has_vision else None

    await usage.check_ceiling(request.pool, request.settings.daily_tokens, request.now)
    try:
        seen, _ = await able.either(look)
    except ModelFailed as error:
        if (
            not isinstance(error, ModelRefused)
            and error.cause != "key"
            and request.item.failures + 1 < ATTEMPTS
        ):
            raise
        if not isinstance(error, ModelRefused | ModelServerError):
            await answering.check_health(able.chat)  # an outage is waited out; else this photo is the cause
        return unseen
    if seen is None:
        return unseen
    await usage.record_paid(request.pool, request.person.id, "photos", seen, request.now)
    if _NO_IMAGE in seen.text[:40].upper():
        return unseen
    return Outcome(first_line=media.description_line(seen.text), extension=extension)
