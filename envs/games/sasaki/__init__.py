"""Sasaki: four players, hidden teams, claims out of turn."""

# Importing these registers their kernels.
from envs.games.sasaki import analysis, observation, rules

__all__ = ["analysis", "observation", "rules"]
