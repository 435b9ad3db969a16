"""Texts, terms and categories as vectors."""
