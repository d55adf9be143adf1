"""Torch modules that score decisions: encoders, and the heads on top of them."""
