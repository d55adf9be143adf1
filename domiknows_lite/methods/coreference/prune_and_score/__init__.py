"""Prune-and-Score: a left-to-right policy that is trained by imitation."""
