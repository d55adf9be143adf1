"""The textbook algorithms, one a file, and the recognition of the problems that they solve."""
