"""Pieces of file formats that the readers build on."""
