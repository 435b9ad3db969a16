"""The linear model that ships, fitted to soft labels."""
