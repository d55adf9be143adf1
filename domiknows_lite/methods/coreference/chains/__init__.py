"""Chains of mentions: reading them from labels, scoring them and showing them."""
