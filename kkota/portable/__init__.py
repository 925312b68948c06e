"""`kkota export`."""
