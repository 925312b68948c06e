"""Settings times seeds: training them all, and comparing them with intervals over seeds."""
