"""Writing results in the formats that are read, one format a file."""
