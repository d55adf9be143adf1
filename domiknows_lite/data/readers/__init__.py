"""One file format a file. Each reader yields `Example`s."""
