"""Files become text before the turn that answers them. Each kind has a reader in this folder."""

from bot.pipeline.attachments.readers import READERS, read

__all__ = ["READERS", "read"]
