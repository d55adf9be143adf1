"""Methods of inference that those networks guide."""
