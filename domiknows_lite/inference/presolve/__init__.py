"""Exact passes that shrink or solve a problem before any solver sees it."""
