"""Commands on models and files."""
