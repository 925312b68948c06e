"""An agent's opinion of someone's moves: advice, replay and review."""
