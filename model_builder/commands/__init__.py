"""The offline commands. Each parses, calls one function and prints, and imports what it needs only when run."""
