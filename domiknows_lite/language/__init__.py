"""From `.kb` text to an ontology and a program."""
