"""Queries on the bot's own tables. `tables` declares them all."""
