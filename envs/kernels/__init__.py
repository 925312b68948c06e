"""The compiler and its cache, the state of a deal, and the kernels that serve any game."""
