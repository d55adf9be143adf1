"""From an ontology and examples to sparse rows over decisions. Ground data is arrays, never objects."""
