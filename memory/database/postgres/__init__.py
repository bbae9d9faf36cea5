"""The workings of `memory.database.embedded`. Everything here blocks, and needs a POSIX system."""
