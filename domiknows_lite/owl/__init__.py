"""OWL in six syntaxes to an ontology, and ontologies and results back to OWL."""
