"""Losses for the networks that score a whole output, one a file."""
