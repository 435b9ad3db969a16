"""The methods of building a model, one a module."""
