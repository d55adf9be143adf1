"""Methods of inference that are guided by a network that scores a whole output."""
