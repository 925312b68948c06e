"""Dou Dizhu: three players, an auction, a landlord against two peasants."""

# Importing these registers their kernels.
from envs.games.doudizhu import analysis, observation, rules

__all__ = ["analysis", "observation", "rules"]
