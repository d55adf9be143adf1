"""What `domiknows_lite` exports: programs from Python, and inference and losses for a loop of one's own."""
