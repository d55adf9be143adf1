"""Linear learners of the three tasks, and of the features between them."""
