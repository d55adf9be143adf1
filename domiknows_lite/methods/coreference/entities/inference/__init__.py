"""The best antecedent, type and link for all the mentions of a document at once."""
