"""What write-back learns with a real model: the built-in one, or the one that the settings name."""
