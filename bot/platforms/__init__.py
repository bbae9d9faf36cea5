"""One adapter for each place where people talk to Kenang. `base` has the interface that they share."""
