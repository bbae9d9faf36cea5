"""Long-term memory for conversations."""
