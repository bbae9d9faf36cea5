"""Postgres: the embedded server, connections and migrations."""
