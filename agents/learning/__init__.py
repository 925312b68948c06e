"""Experience, losses and the optimiser."""
