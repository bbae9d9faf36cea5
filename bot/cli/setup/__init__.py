"""`kenang setup`."""
