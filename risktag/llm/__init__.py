"""Asks a language model, at a server that the user names, for labels, examples and second opinions."""
