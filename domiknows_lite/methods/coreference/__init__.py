"""Coreference by Prune-and-Score, and entity analysis: coreference, types and links together."""
