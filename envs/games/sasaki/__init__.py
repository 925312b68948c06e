"""Sasaki: four players, hidden teams, claims out of turn."""
