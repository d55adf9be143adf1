"""Errors, text, files, archives, graph search and progress bars. Nothing here knows the domain."""
