"""Getting a reply out of a model that may not take the first prompt."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from memory import ChatModel, ChatTurn, Completion, Message, context, prompts
from memory.context import SMALLEST_BUDGET, Prompt
from memory.models.chat import Draft, ModelFailed, ModelRefused, ModelServerError, PromptTooLong

_SUSPECT_AFTER = 3  # failures, after which the prompt rather than the server may be at fault


async def answer(
    model: ChatModel,
    build: Callable[[int], Awaitable[Prompt]],
    asked: Sequence[Message],
    *,
    tokens: int,
    failures: int,
    draft: Draft | None,
) -> tuple[Prompt, Completion]:
    """With less memory if the prompt is too long, and with none if something in it is refused."""
    while True:
        prompt = await build(tokens)
        try:
            return prompt, await model.reply(prompt.turns, draft=draft)
        except PromptTooLong:
            if tokens == SMALLEST_BUDGET:
                raise
            tokens = max(tokens // 2, SMALLEST_BUDGET)
        except ModelRefused:
            break
        except ModelServerError:
            if failures < _SUSPECT_AFTER:
                raise
            await _check_health(model)
            with suppress(ModelServerError):  # the server may only just have recovered
                return prompt, await model.reply(prompt.turns, draft=draft)
            break

    prompt = context.bare(asked, tokens)
    try:
        return prompt, await model.reply(prompt.turns, draft=draft)
    except (ModelServerError, ModelRefused) as error:
        await _check_health(model)
        raise ModelRefused(str(error), error.cause) from None


async def _check_health(model: ChatModel) -> None:
    """Raises ModelFailed if it takes no prompt at all, which is an outage whatever status it comes with."""
    try:
        await model.reply(
            [ChatTurn(role="system", text=prompts.text("persona_brief")), ChatTurn(role="user", text="Hi")]
        )
    except ModelRefused as error:
        raise ModelFailed(str(error), error.cause) from None
