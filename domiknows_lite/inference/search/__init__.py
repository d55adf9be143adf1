"""Search over the outputs of a batch of examples, guided by any scorer."""
