"""People at the table: play in a browser or a terminal, replay, and advice."""
