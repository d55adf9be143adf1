"""Entity analysis: the antecedent, the type and the link of every mention of a document."""
