"""One adapter for each place where people talk to Kenang. `base` is all that the rest knows of them."""
