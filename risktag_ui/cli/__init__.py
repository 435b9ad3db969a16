"""The `risktag` command."""
