"""Good valid labels for a problem that is not solved in time."""
