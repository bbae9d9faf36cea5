"""Forgetting: previewing what the owner selects, erasing it, and keeping it from being imported again.

`planning` follows a `Selection` to all that goes with it, and `cutting` takes a part out of a message.
`previewing` lists that, with the `offers` of what is near it. `erasing` plans again, and carries it out.
"""

from memory.lifecycle.forgetting.erasing import forget, forget_everything, remove_messages, retract
from memory.lifecycle.forgetting.previewing import Item, Preview, preview
from memory.lifecycle.forgetting.selection import Selection

__all__ = [
    "Item",
    "Preview",
    "Selection",
    "forget",
    "forget_everything",
    "preview",
    "remove_messages",
    "retract",
]
