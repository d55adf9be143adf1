"""The pages that a mention may link to."""
