"""Exact passes that shrink or settle a problem before any solver sees it."""
