"""The server: which tools it offers, with what hints, and how their failures read."""

import inspect
from importlib.metadata import version
from typing import Any, cast

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.stdio import stdio_server
from mcp.types import CallToolResult, InputRequiredResult, ToolAnnotations

from bot.mcp.tools import Tools
from bot.platforms.terminal import stdin_lines
from memory import KenangError, Memory, prompts
from memory.database.connection import TRANSIENT_ERRORS

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=False, open_world_hint=False
)


class _Server(MCPServer[None]):
    async def run_stdio_async(self) -> None:
        """With the SDK's own reader, a process that is told to stop would wait for one more line."""
        async with stdio_server(cast(Any, stdin_lines())) as (reader, writer):
            await self._lowlevel_server.run(
                reader, writer, self._lowlevel_server.create_initialization_options()
            )

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        """The SDK would ignore a misspelt argument, and hide the cause of any error but its own."""
        for tool in await self.list_tools():
            if tool.name == name and (
                unknown := arguments.keys() - (known := tool.input_schema["properties"])
            ):
                raise ToolError(
                    f"{name} has no argument `{min(unknown)[:40]}`. It takes: {', '.join(known)}."
                )
        try:
            return await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, KenangError):
                raise ToolError(str(error.__cause__)) from None
            if isinstance(error.__cause__, TRANSIENT_ERRORS):
                raise ToolError("Kenang's database is away or full. Try again later.") from None
            raise


def server(memory: Memory, person_id: int, *, is_read_only: bool) -> MCPServer[None]:
    served = _Server("kenang", instructions=prompts.text("mcp"), version=version("kenang"), log_level=None)
    tools = Tools(memory, person_id)
    for tool in (tools.search_memory, tools.read_conversation, tools.get_facts, tools.list_lessons):
        served.add_tool(tool, description=inspect.getdoc(tool), annotations=_READS)
    if not is_read_only:
        served.add_tool(tools.remember, annotations=_ADDS)
    return served
