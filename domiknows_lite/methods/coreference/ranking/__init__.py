"""Rankers: they learn to put the good rows of a list first."""
