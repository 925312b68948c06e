"""PettingZoo, compact actions and rendering."""
