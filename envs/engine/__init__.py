"""What runs any game: cards, the state of a deal, options, the hooks of its rules, and sampling."""
