"""The players that are written, not trained: `random`, `greedy` and `rule`."""
