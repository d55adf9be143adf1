"""Networks that score an input together with a whole output."""
