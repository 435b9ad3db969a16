"""Each incident's state, and its store in Redis."""
