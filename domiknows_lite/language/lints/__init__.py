"""Warnings about what is allowed but probably not meant, one check a file."""
