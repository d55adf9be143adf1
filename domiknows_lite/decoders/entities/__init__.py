"""The architectures that put the tasks of entity analysis together."""
