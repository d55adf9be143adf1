"""Linear learners of the three tasks of entity analysis, and of the features between them."""
