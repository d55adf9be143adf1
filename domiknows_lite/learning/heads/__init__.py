"""Learners: modules from an encoder's vectors to a logit per concept."""
