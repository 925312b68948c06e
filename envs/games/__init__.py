"""Each game's rules, and the games by name."""
