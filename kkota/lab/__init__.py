"""The partnership lab: cross-play, measures of cooperation, and finding the partner."""
