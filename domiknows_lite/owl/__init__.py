"""OWL in six syntaxes, OBO, SKOS and SHACL to an ontology, and ontologies and results back to OWL."""
