"""Errors, files, archives and progress bars. Nothing here knows the domain."""
