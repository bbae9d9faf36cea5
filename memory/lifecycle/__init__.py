"""A memory as a whole: importing, exporting, forgetting and merging."""
