"""From scores to the best labels that obey the constraints."""
