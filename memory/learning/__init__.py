"""Background work that derives claims, lessons, state, summaries and vectors from the archive."""
