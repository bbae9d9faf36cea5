"""A chat model that can look things up and set reminders before it replies, in a bounded number of steps."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.pipeline.tools import forgetting, reminders, search
from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import FunctionTool
from memory import ChatModel, ChatTurn, Completion, prompts
from memory.models.chat import Draft, ModelRefused, PromptTooLong, Tool, ToolCall
from memory.text import count_tokens

MOST_STEPS = 3
MOST_CALLS = 5  # in one step
_NO_TOOLS_AFTER = 2  # failures
_PHRASES = prompts.table("tools")

_FUNCTIONS = [
    FunctionTool(search.search_memory),
    FunctionTool(search.read_document),
    FunctionTool(reminders.set_reminder),
    FunctionTool(reminders.list_reminders),
    FunctionTool(reminders.cancel_reminder),
    FunctionTool(forgetting.offer_to_forget),
]
TOOLS = [each.definition for each in _FUNCTIONS]


def with_tools(context: ToolContext, failures: int) -> ChatModel:
    """The chat model, with tools if its profile has them. Repeated failures may be due to them."""
    models = context.models
    if models.chat_profile.has_tools and failures < _NO_TOOLS_AFTER:
        return _WithTools(models.chat, context)
    return models.chat


class _WithTools:
    def __init__(self, model: ChatModel, context: ToolContext) -> None:
        self._model = model
        self._context = context

    async def extract(self, turns: Sequence[ChatTurn], schema: Mapping[str, object]) -> Completion:
        return await self._model.extract(turns, schema)

    async def reply(
        self, turns: Sequence[ChatTurn], *, draft: Draft | None = None, tools: Sequence[Tool] = ()
    ) -> Completion:
        self._context.clear(spent=sum(count_tokens(turn.text) for turn in turns))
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
                return _with_total_usage(answers)
            steps.append(ChatTurn(role="assistant", text=answers[-1].text, calls=calls))
            steps += [ChatTurn(role="tool", text=await self._run(call), calls=(call,)) for call in calls]
        # With no tools and no tool turns, any server must give words.
        *earlier, last = turns
        if results := [step.text for step in steps if step.role == "tool"]:
            notes = prompts.table("context")["notes"].format(
                notes="\n\n".join([_PHRASES["results"], *results])
            )
            last = replace(last, text=f"{notes}\n\n{last.text}")
        return _with_total_usage([*answers, await self._model.reply([*earlier, last], draft=draft)])

    async def _run(self, call: ToolCall) -> str:
        try:
            [tool] = [each for each in _FUNCTIONS if each.definition.name == call.name]
            arguments = tool.parse(call.arguments)
        except (ValueError, RecursionError):
            return str(_PHRASES["misused"])
        result = await tool.function(self._context, **arguments)
        self._context.tokens_left -= count_tokens(result)
        return result


def _with_total_usage(answers: Sequence[Completion]) -> Completion:
    return replace(
        answers[-1],
        tokens_read=sum(each.tokens_read for each in answers),
        tokens_cached=sum(each.tokens_cached for each in answers),
        tokens_written=sum(each.tokens_written for each in answers),
    )
