"""From a name to an agent."""
