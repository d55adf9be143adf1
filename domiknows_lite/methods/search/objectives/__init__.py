"""Losses for those networks, one a file."""
