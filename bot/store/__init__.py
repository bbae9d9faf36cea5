"""The bot's own tables, with one module for each."""
