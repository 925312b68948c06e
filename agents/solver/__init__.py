"""The solver: best play with every hand open, and proofs that hold in every deal that fits."""
