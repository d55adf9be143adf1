"""Coreference and links from the vectors of an encoder, for given or found mentions."""
