"""The declarations of the built-ins that belong to no method."""
