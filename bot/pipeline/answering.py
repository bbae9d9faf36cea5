"""Getting a reply out of a model that may not take the first prompt."""

import itertools
from contextlib import suppress
from dataclasses import replace

from bot.pipeline import tools
from bot.pipeline.tools.context import ToolContext
from memory import ChatModel, ChatTurn, Completion, archive, context, prompts
from memory.context import Prompt, PromptRequest
from memory.models.chat import Cause, Draft, ModelFailed, ModelRefused, PromptTooLong

# After so many failures, the prompt rather than the server may be at fault. A firewall refuses a message
# just as a server refuses a key, and asking costs nothing if the key is really wrong.
_SUSPECT_AFTER: dict[Cause, int] = {
    "key": 0,
    "address": 0,
    "failing": 3,
    "unreachable": 3,
    "busy": 6,
    "credit": 6,
}


async def answer(
    tool_context: ToolContext, request: PromptRequest, *, failures: int, draft: Draft | None
) -> tuple[Prompt, Completion]:
    """Build the prompt and get a reply: with less memory if it is too long, and none if it is refused."""
    memory, models, model = tool_context.memory, tool_context.models, tools.WithTools(tool_context, failures)
    request = replace(request, profile=models.chat_profile, tokens=tools.prompt_budget(models))
    while True:
        prompt = await context.build(memory.pool, memory.embedder, request)
        try:
            return prompt, await model.reply(prompt.turns, draft=draft)
        except PromptTooLong:
            if (budget := tools.prompt_budget(models)) < request.tokens:  # its window has just become known
                request = replace(request, tokens=budget)
            elif smaller := context.smaller(request):
                request = smaller
            else:
                raise
        except ModelRefused:
            is_over_words = True
            break
        except ModelFailed as error:
            if failures < _SUSPECT_AFTER.get(error.cause, 0):
                raise
            await check_health(model)
            with suppress(ModelFailed):  # the server may only just have recovered
                return prompt, await model.reply(prompt.turns, draft=draft)
            is_over_words = error.cause in ("key", "address")
            break

    if is_over_words and (
        answered_anyway := await _without_recent(tool_context, model, request, prompt, draft)
    ):
        return answered_anyway
    prompt = context.bare(request)
    try:
        answered = await model.reply(prompt.turns, draft=draft)
    except ModelFailed as error:
        is_patient = not isinstance(error, ModelRefused) and failures < _SUSPECT_AFTER.get(error.cause, 0)
        if is_patient or error.cause in ("busy", "credit"):  # those two can stop any but the smallest request
            raise
        await check_health(model)
        if error.cause in ("rules", "too_long"):
            raise ModelRefused(str(error), error.cause) from None
        raise ModelRefused(
            "The model's server answers others, but not one message, which is set aside.", "message"
        ) from None
    tool_context.left_out = "without_memory" if is_over_words else "without_memory_for_now"
    return prompt, answered


async def _without_recent(
    tool_context: ToolContext,
    model: tools.WithTools,
    request: PromptRequest,
    whole: Prompt,
    draft: Draft | None,
) -> tuple[Prompt, Completion] | None:
    """Try without the last exchange, whose reply the server's filter has not seen; and then without all."""
    memory = tool_context.memory
    recent = await archive.fetch(memory.pool, request.person.id, whole.trace.recent_ids)
    turns = [[each.id for each in turn] for _, turn in itertools.groupby(recent, lambda each: each.role)]
    # With its question, or the model would take that for unanswered and say the same again.
    last, everything = (list(itertools.chain(*each)) for each in (turns[-2:], turns))
    for ids in filter(None, [last, everything] if len(turns) > 2 else [last]):
        prompt = await context.build(
            memory.pool, memory.embedder, replace(request, unseen=[*request.unseen, *ids])
        )
        with suppress(ModelFailed):
            answered = await model.reply(prompt.turns, draft=draft)
            if await _is_still_refused(tool_context, whole):
                tool_context.to_set_aside, tool_context.left_out = ids, "without_recent"
            return prompt, answered
    return None


async def _is_still_refused(tool_context: ToolContext, prompt: Prompt) -> bool:
    """The server may only just have recovered, and then no message was at fault."""
    try:
        tool_context.spent.append(await tool_context.models.chat.reply(prompt.turns))
    except ModelFailed:
        return True
    return False


async def check_health(model: ChatModel | tools.WithTools) -> None:
    """Send a trivial prompt. Refusing even that is an outage whatever the status, and raises ModelFailed."""
    try:
        await model.reply(
            [ChatTurn(role="system", text=prompts.text("persona_brief")), ChatTurn(role="user", text="Hi")]
        )
    except ModelRefused as error:
        raise ModelFailed(str(error), error.cause) from None
