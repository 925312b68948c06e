"""Deals on file, and views from partial knowledge."""
