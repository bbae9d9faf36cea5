"""Reading an id that someone typed."""


def parse_id(text: str) -> int | None:
    """The id in "12" or "#12"."""
    digits = text.removeprefix("#")
    return int(digits) if digits.isascii() and digits.isdecimal() and len(digits) < 18 else None
