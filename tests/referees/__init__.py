"""Slow, obvious second copies of the rules. They share no code with the kernels."""
