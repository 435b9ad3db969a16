"""Each file format, read as a table."""
