"""A chat model that can look things up and set reminders before it replies, in a bounded number of steps."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from bot.models import Models
from bot.pipeline.tools import forgetting, reminders, search
from bot.pipeline.tools.context import ToolContext
from bot.pipeline.tools.function import FunctionTool
from memory import ChatTurn, Completion, prompts
from memory.context import SMALLEST_ABLE_BUDGET, SMALLEST_BUDGET
from memory.context.trace_lines import EVER, Line
from memory.context.traces import Trace
from memory.models import wire, written_calls
from memory.models.chat import Draft, ModelFailed, ModelRefused, PromptTooLong, Tool, ToolCall
from memory.text import count_tokens, off_loop

MOST_STEPS = 3
MOST_CALLS = 5  # in one step
_NO_TOOLS_AFTER = 2  # failures
_PHRASES = prompts.table("tools")

_READING = [
    FunctionTool(each) for each in (search.search_memory, search.read_document, reminders.list_reminders)
]
_FUNCTIONS = [
    *_READING,
    FunctionTool(reminders.set_reminder),
    FunctionTool(reminders.move_reminder),
    FunctionTool(reminders.cancel_reminder),
    FunctionTool(forgetting.offer_to_forget),
]
TOOLS = [each.definition for each in _FUNCTIONS]
_NAMES = [each.name for each in TOOLS]
_TOOLS_TOKENS = wire.tokens({"messages": [], "tools": [wire.tool(each) for each in TOOLS]})
_RESULTS_SHARE = 0.25  # of the budget, which results may take on top of what the prompt has left


def prompt_budget(models: Models) -> int:
    """The profile's budget, or less if the server's window must also hold the tools and their results."""
    profile, room = models.chat_abilities, models.chat_limits.room
    if profile.has_tools:
        room = (room - _TOOLS_TOKENS) / (1 + _RESULTS_SHARE)
    least = SMALLEST_BUDGET if profile.is_small else SMALLEST_ABLE_BUDGET
    return int(min(models.chat_profile.context_tokens, max(room, least)))


class WithTools:
    """The chat model, with tools if it has them. Repeated failures may be due to them."""

    def __init__(self, context: ToolContext, failures: int) -> None:
        self._model = context.models.chat
        self._context = context
        self._failures = failures
        self._functions = _READING if context.is_routine else _FUNCTIONS  # nobody is there to see a change

    async def reply(self, turns: Sequence[ChatTurn], *, draft: Draft | None = None) -> Completion:
        models = self._context.models
        spent = sum(count_tokens(turn.text) for turn in turns)
        self._context.clear(tokens_left=int(prompt_budget(models) * (1 + _RESULTS_SHARE)) - spent)
        has_tools = models.chat_abilities.has_tools and self._failures < _NO_TOOLS_AFTER
        offered = [each.definition for each in self._functions if has_tools]
        steps: list[ChatTurn] = []
        is_refused = False
        for _ in range(MOST_STEPS if offered else 1):
            try:
                answer = await self._ask([*turns, *steps], draft, offered)
            except ModelRefused as error:
                if not offered or isinstance(error, PromptTooLong):
                    raise
                is_refused = not steps  # perhaps over the tools
                break
            models.chat_limits.note_trial("tools", has_worked=True)
            if not (calls := answer.calls[:MOST_CALLS]):
                return answer
            steps.append(
                ChatTurn(role="assistant", text=answer.text, calls=calls, reasoning=answer.reasoning)
            )
            steps += [ChatTurn(role="tool", text=await self._run(call), calls=(call,)) for call in calls]
        answer = await self._conclude(turns, steps, draft)
        if is_refused:
            models.chat_limits.note_trial("tools", has_worked=False)
        return answer

    async def _conclude(
        self, turns: Sequence[ChatTurn], steps: Sequence[ChatTurn], draft: Draft | None
    ) -> Completion:
        """Ask with no tools and no tool turns, to which any server must give words."""
        *earlier, last = turns
        if results := [step.text for step in steps if step.role == "tool"]:
            notes = prompts.table("context")["notes"].format(
                notes="\n\n".join([_PHRASES["results"], *results])
            )
            last = replace(last, text=f"{notes}\n\n{last.text}")
        answer = await self._ask([*earlier, last], draft, [])
        # A model may write its call yet again. Then what was done is all that there is to say.
        words = answer.text or "\n\n".join(self._context.receipts()) or self._context.say("notice.only_calls")
        return replace(answer, text=words, calls=())

    async def _ask(self, turns: Sequence[ChatTurn], draft: Draft | None, tools: Sequence[Tool]) -> Completion:
        so_far = ""

        def show(text: str) -> None:
            nonlocal so_far
            so_far = text
            if draft:
                draft(written_calls.before_any(text, _NAMES))

        try:
            # It is streamed even if nobody sees that, since only a stream shows that it has stalled.
            answer = await self._model.reply(turns, draft=show, tools=tools)
        except ModelFailed as error:
            self._context.spent += [error.spent] if error.spent else []
            raise
        except asyncio.CancelledError:  # the server never says what that cost, so it is estimated
            read, wrote = sum(count_tokens(turn.text) for turn in turns), count_tokens(so_far)
            self._context.spent.append(
                Completion(text="", model="stopped", tokens_read=read, tokens_written=wrote)
            )
            raise
        self._context.spent.append(answer)
        words, written = await off_loop(lambda: written_calls.taken_out(answer.text, _NAMES), [answer.text])
        return replace(answer, text=words, calls=answer.calls or written)

    async def _run(self, call: ToolCall) -> str:
        try:
            [tool] = [each for each in self._functions if each.definition.name == call.name]
            arguments = tool.parse(call.arguments)
        except (ValueError, RecursionError):
            return str(_PHRASES["misused"])
        context, before = self._context, self._context.shown
        result = await tool.function(context, **arguments)
        context.tokens_left -= count_tokens(result)
        told = f"{call.name}({', '.join(f'{name}: {value}' for name, value in arguments.items())})"
        if context.shown == before:  # messages and passages are traced by their ids instead
            told += f"\n{result}"
        context.show(Trace(lines=[Line("tools", told, None, EVER, max(context.now, context.asked[-1].at))]))
        return result
