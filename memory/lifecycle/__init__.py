"""A memory as a whole: importing, exporting, merging, notes, correcting, forgetting and expiry."""
