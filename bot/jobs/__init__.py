"""Getting work done: the queue that wakes workers, the worker, and the schedules."""
