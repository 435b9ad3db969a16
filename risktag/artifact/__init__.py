"""A model as stored: its folder, its manifest and its files."""
