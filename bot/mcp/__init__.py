"""One person's memory, served to their other assistants. Only `kenang mcp` imports this, and so the SDK."""
