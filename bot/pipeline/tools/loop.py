"""A chat model that can look things up and set reminders before it replies, in a bounded number of steps."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace

from bot import models
from bot.pipeline.tools import reminders, search
from bot.pipeline.tools.context import ToolContext
from memory import ChatModel, ChatTurn, Completion, prompts
from memory.models.chat import Draft, ModelRefused, PromptTooLong, Tool, ToolCall
from memory.text import count_tokens, storable

MOST_STEPS = 3
MOST_CALLS = 5  # in one step
_WITHOUT_AFTER = 2  # failures
_PHRASES = prompts.table("tools")
_RUN: dict[str, Callable[..., Awaitable[str]]] = {
    "search_memory": search.search_memory,
    "set_reminder": reminders.set_reminder,
    "list_reminders": reminders.list_reminders,
    "cancel_reminder": reminders.cancel_reminder,
}
TOOLS = [
    Tool(
        name=name,
        description=tool["description"],
        parameters={
            "type": "object",
            "properties": {
                key: {"type": "string", "description": text} for key, text in tool["parameters"].items()
            },
            "required": [key for key in tool["parameters"] if key not in tool["optional"]],
        },
    )
    for name, tool in _PHRASES["tools"].items()
]


def with_tools(context: ToolContext, failures: int) -> ChatModel:
    """A small model only fumbles tools, and a server that keeps failing may be failing at them."""
    available = context.models
    is_able = not models.is_small(available.context_tokens) and failures < _WITHOUT_AFTER
    return _WithTools(available.chat, context) if is_able else available.chat


class _WithTools:
    def __init__(self, model: ChatModel, context: ToolContext) -> None:
        self._model = model
        self._context = context

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        return await self._model.extract(turns, schema)

    async def reply(
        self, turns: Sequence[ChatTurn], *, draft: Draft | None = None, tools: Sequence[Tool] = ()
    ) -> Completion:
        self._context.clear()
        steps: list[ChatTurn] = []
        answers: list[Completion] = []
        for _ in range(MOST_STEPS):
            try:
                answers.append(await self._model.reply([*turns, *steps], draft=draft, tools=TOOLS))
            except PromptTooLong:
                raise
            except ModelRefused:  # perhaps over the tools
                break
            if not (calls := answers[-1].calls[:MOST_CALLS]):
                return _summed(answers)
            steps.append(ChatTurn(role="assistant", text=answers[-1].text, calls=calls))
            steps += [ChatTurn(role="tool", text=await self._run(call), calls=(call,)) for call in calls]
        # With no tools and no tool turns, any server must give words.
        system, *rest = turns
        if results := [step.text for step in steps if step.role == "tool"]:
            system = replace(system, text="\n\n".join([system.text, _PHRASES["results"], *results]))
        return _summed([*answers, await self._model.reply([system, *rest], draft=draft)])

    async def _run(self, call: ToolCall) -> str:
        try:
            tool, given = _PHRASES["tools"][call.name], json.loads(call.arguments)
            arguments = {
                key: storable(str((given.get(key) if key in tool["optional"] else given[key]) or ""))
                for key in tool["parameters"]
            }
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return str(_PHRASES["misused"])
        result = await _RUN[call.name](self._context, **arguments)
        self._context.tokens_left -= count_tokens(result)
        return result


def _summed(answers: Sequence[Completion]) -> Completion:
    return replace(
        answers[-1],
        tokens_read=sum(each.tokens_read for each in answers),
        tokens_written=sum(each.tokens_written for each in answers),
    )
