"""Training runs: configs, the loop, checkpoints and curves."""
