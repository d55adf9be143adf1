"""The distribution over the valid labellings of a batch: exact by circuits, or else estimated."""
