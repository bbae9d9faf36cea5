"""The companion: platform adapters, the pipeline that they share, commands, jobs and the command line."""
