"""Examples, and one reader a file."""
