"""Other people's code, and their agents."""
