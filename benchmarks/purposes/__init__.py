"""The examples from which a small model's write-back knows what a line is for."""
