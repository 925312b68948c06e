"""Training on a GPU: processes play on the cores, and this one runs the network for them all."""
