"""One ILP solver a file, and the choice among them."""
