"""The chat and embedding models, local or behind an OpenAI-compatible server."""
