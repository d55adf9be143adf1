"""The methods of inference that use networks of their own."""
