"""Dou Dizhu: three players, an auction, a landlord against two peasants."""
