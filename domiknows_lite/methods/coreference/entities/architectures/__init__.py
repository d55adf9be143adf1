"""The ways to put the three tasks together."""
