"""The public arrays, by version: the observation, move features and the history."""
