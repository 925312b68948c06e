"""Sasaki: four players, hidden teams, claims out of turn."""

# Importing these registers their kernels.
from envs.sasaki import analysis, observation, rules

__all__ = ["analysis", "observation", "rules"]
