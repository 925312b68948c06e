"""Errors, limits, and reading text files."""
