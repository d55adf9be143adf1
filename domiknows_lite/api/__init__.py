"""What `domiknows_lite` exports, for people who keep their own training loop."""
