"""Modules that give each item a vector."""
