"""Learners of chains: sets of mentions that refer to one thing."""
