"""Tournaments on duplicate deals, with their statistics and reports."""
