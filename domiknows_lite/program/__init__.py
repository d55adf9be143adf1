"""From a program's statements to a checked plan. Nothing here imports torch."""
