"""The `kenang` command. `main` declares it, and the other modules do the work."""
