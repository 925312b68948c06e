"""Kernels that are tuned for CPUs. Only `agents.network.ops` calls them."""
