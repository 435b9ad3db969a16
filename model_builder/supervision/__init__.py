"""The sources of soft labels."""
