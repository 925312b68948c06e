"""The network, its file, and the agents on it."""
