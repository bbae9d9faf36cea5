"""The companion: platform adapters, their shared pipeline, commands, the server and the command line."""
