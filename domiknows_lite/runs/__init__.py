"""From a program to a trained, saved and evaluated model."""
