"""A game as one object: notation, options, Views and Decisions."""
