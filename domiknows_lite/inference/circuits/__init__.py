"""Sum-product circuits: their form, their compiler and their evaluator."""
