"""Learning with domain knowledge."""
