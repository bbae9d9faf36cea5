"""The one kind of error that is shown to people as it is."""


class KenangError(Exception):
    """A failure that the owner can fix. Its message names the cause and the fix, and holds no secret."""
