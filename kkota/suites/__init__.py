"""Frozen suites: one score that two papers can compare."""
